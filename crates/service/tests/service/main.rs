//! The use cases, each run on SQLite and on Postgres.

mod accounts;
mod calibration;
mod cases;
mod diagnosis;
mod draws;
mod export;
mod full_disk;
mod gate;
mod gold;
mod graders;
mod grading;
mod import;
mod integrity;
mod list;
mod live;
mod privacy;
mod queues;
mod reports;
mod rounds;
mod rubrics;
mod screening;
mod search;
mod sign_in;
mod team;
mod withholding;

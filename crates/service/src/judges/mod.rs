//! Model judges, and the other jobs that models do.
//!
//! A job is a row with an item for each trajectory, which any process may lease. `runner` takes items, `answering`
//! and `proposing` do them, and every call goes through `calling`, which keeps to the cap.

mod answering;
mod approving;
mod assignment;
mod calling;
mod checking;
mod improving;
mod overview;
mod planning;
mod proposing;
mod rates;
mod runner;
mod samples;
mod showing;
mod sightings;
mod starting;
mod steering;
mod verdicts;
mod versions;

pub(crate) use self::answering::judgement_of;
pub use self::checking::JudgeReport;
pub use self::improving::Differing;
pub use self::overview::{AnswerGroup, JobDetail, ListedJudging, ShownItem};
pub use self::planning::{Estimate, JobRequest, NewJudging, Plan};
pub use self::rates::{Correction, JudgedRate};
pub(crate) use self::runner::Calls;
pub use self::showing::{JudgeSaid, JudgesSay};
pub use self::steering::Steering;
pub(crate) use self::versions::what_holds_judge;

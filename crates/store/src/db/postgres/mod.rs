//! What a Postgres URL and the `PG…` variables ask for, as the driver's options.

use sqlx::postgres::PgConnectOptions;
use stepmark_model::Result;

use super::errors::failed;

pub(super) fn options(location: &str) -> Result<PgConnectOptions> {
    let options: PgConnectOptions = location.parse().map_err(failed)?;
    // PgBouncer refuses this as a startup parameter, so each connection sets it afterwards.
    Ok(options.extra_float_digits(None))
}

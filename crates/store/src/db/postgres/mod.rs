//! What a Postgres URL and the `PG…` variables ask for, as the driver's options.

mod trust;
mod url;

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use stepmark_model::Result;

pub(super) fn options(location: &str) -> Result<PgConnectOptions> {
    let url = url::read(location)?;
    // The driver's error quotes the URL's values.
    let options = PgConnectOptions::from_url(&url).map_err(|_| url::malformed())?;
    // PgBouncer refuses this as a startup parameter, so each connection sets it afterwards.
    trust::settle(options.extra_float_digits(None), &url)
}

//! The queues and rounds that give a guest anything.

use stepmark_model::{Error, Result, Worklist, WorklistId};
use stepmark_store::Conn;

use super::Actor;

/// To a guest, one that is not handed to them is not there.
pub(crate) async fn own_worklist_if_guest(
    conn: &mut Conn,
    actor: &Actor,
    id: WorklistId,
) -> Result<Worklist> {
    let list = conn.worklist(id).await?;
    if actor.is_guest() && !conn.handed_worklists(actor.person()?.id).await?.contains(&id) {
        return Err(Error::not_found());
    }
    Ok(list)
}

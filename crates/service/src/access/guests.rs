//! The queues and rounds that give a guest anything.

use stepmark_model::{Error, Result, UserId, Worklist, WorklistId, WorklistKind};
use stepmark_store::Conn;

use super::Actor;

/// Whether it is open, and the person reviews in it.
pub(crate) async fn is_handed_to(conn: &mut Conn, list: &Worklist, person: UserId) -> Result<bool> {
    let is_open = list.kind != WorklistKind::Practice && list.closed_at.or(list.revealed_at).is_none();
    Ok(is_open && conn.is_reviewer(list.id, person).await?)
}

/// Those of them that are, in their order.
pub(crate) async fn handed_among(
    conn: &mut Conn,
    ids: &[WorklistId],
    person: UserId,
) -> Result<Vec<WorklistId>> {
    let (all, mut handed) = (conn.worklists().await?, Vec::new());
    for list in ids.iter().filter_map(|id| all.iter().find(|list| list.id == *id)) {
        if is_handed_to(conn, list, person).await? {
            handed.push(list.id);
        }
    }
    Ok(handed)
}

/// To a guest, any other is not there.
pub(crate) async fn own_worklist_if_guest(
    conn: &mut Conn,
    actor: &Actor,
    id: WorklistId,
) -> Result<Worklist> {
    let list = conn.worklist(id).await?;
    if actor.is_guest() && !is_handed_to(conn, &list, actor.person()?.id).await? {
        return Err(Error::not_found());
    }
    Ok(list)
}

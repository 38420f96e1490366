//! Rewording one level, or pinning its example.

use stepmark_model::{
    Edit, Error, Keyed, Lang, Phrase, Result, RubricVersion, RubricVersionId, TrajectoryId, phrase,
};
use stepmark_store::Tx;

use super::{newest_version, store_rubric};
use crate::Actor;

/// New wording for one level.
pub enum Repair {
    Anchor(Edit<Phrase>),
    /// With the trajectory that it is taken from, whose run it follows.
    Example(Edit<Phrase>, TrajectoryId),
}

/// In the newest version of the rubric that `used` belongs to. The caller holds the rubrics' lock.
pub(crate) async fn repair_level(
    tx: &mut Tx,
    actor: &Actor,
    used: RubricVersionId,
    criterion: &str,
    level: &str,
    repair: Repair,
) -> Result<RubricVersionId> {
    let RubricVersion { id, rubric: before, .. } = newest_version(tx, used).await?;
    let mut rubric = before.clone();
    let levels =
        rubric.criteria.iter_mut().filter(|each| each.key == criterion).flat_map(|each| &mut each.levels);
    let level = { levels }.find(|each| each.key == level).ok_or_else(|| {
        Error::invalid(phrase!(
            "The rubric's newest version no longer has this level.",
            "评分标准的最新版本已没有此等级。"
        ))
    })?;
    match repair {
        Repair::Anchor(mut edit) => {
            let seen = edit.seen.as_ref().unwrap_or(&level.anchor);
            if edit.wanted != *seen {
                // A side that was left as it stood would keep its readers on the old standard.
                for &lang in Lang::ALL {
                    if edit.wanted.side(lang) == seen.side(lang) {
                        edit.wanted.side_mut(lang).clear();
                    }
                }
            }
            level.anchor = edit.onto(&level.anchor)?;
        }
        Repair::Example(edit, from) => {
            level.example = edit.onto(&level.example)?;
            tx.trajectory(from).await?;
            for side in [&level.example.en, &level.example.zh].into_iter().filter(|side| !side.is_empty()) {
                tx.note_pinned_example(side, from).await?;
            }
        }
    }
    store_rubric(tx, actor, Some(id), Edit::new(before, rubric)).await
}

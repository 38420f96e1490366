//! A new name for something. Whatever refers to it follows.

use stepmark_model::{Edit, Error, Lang, Phrase, Result, Rubric, Worklist, phrase};
use stepmark_store::{Tx, now};

use super::found::{Found, is_built_in_suite};
use crate::input::{clean_name, name_taken};
use crate::queues::QUIET_MS;
use crate::rubrics::require_free_name;
use crate::themes::rename_theme;

/// Whether the name changed.
pub async fn rename(tx: &mut Tx, found: &Found, edit: Edit<String>) -> Result<bool> {
    let wanted = clean_name(&edit.wanted).map_err(|error| error.in_field("name"))?.to_owned();
    // A rubric has a name in each language, and the lead saw one of them.
    let names = found.name();
    let lang = if edit.seen.as_deref() == Some(names.get(Lang::En)) || edit.seen.is_none() {
        Lang::En
    } else {
        Lang::Zh
    };
    let old = names.get(lang).to_owned();
    let name = Edit { seen: edit.seen, wanted }.onto(&old)?;
    if name == old {
        return Ok(false);
    }
    if found.is_built_in() {
        return Err(Error::invalid(phrase!(
            "The suite “{old}” is built in, and keeps its name.",
            "“{old}”是内置任务集，不能改名。"
        )));
    }
    let is_free = match found {
        Found::Worklist(list) => {
            tx.update_worklist(&Worklist { name: name.clone(), ..(**list).clone() }).await?;
            true
        }
        Found::Rubric(newest) => {
            let name = Phrase::written_in(lang, &name);
            require_free_name(tx, &name, Some(newest.rubric_id)).await?;
            for version in tx
                .rubric_versions()
                .await?
                .into_iter()
                .filter(|version| version.rubric_id == newest.rubric_id)
            {
                tx.update_rubric_version(version.id, &Rubric { name: name.clone(), ..version.rubric })
                    .await?;
            }
            true
        }
        Found::Run { id, .. } => {
            if tx.has_live_arrivals(*id, now() - QUIET_MS).await? {
                return Err(Error::invalid(phrase!(
                    "Traces are still arriving in “{old}”, and renaming it would split them between two runs. Try again a minute after the last one.",
                    "仍有轨迹正在发送到“{old}”，此时改名会把它们拆到两个运行中。请在最后一条到达一分钟后再试。"
                )));
            }
            if tx.is_being_imported_into(*id).await? {
                return Err(Error::invalid(phrase!(
                    "A file is being imported into “{old}”, and renaming it would split that between two runs. Try again when it is done.",
                    "正在向“{old}”导入文件，此时改名会把它拆到两个运行中。请在导入完成后再试。"
                )));
            }
            let is_free = tx.run_id(&name).await?.is_none();
            if is_free {
                tx.rename_run(*id, &old, &name).await?;
            }
            is_free
        }
        Found::Suite(_) => {
            let is_free = !is_built_in_suite(&name) && !tx.is_suite_name_taken(&name).await?;
            if is_free {
                tx.rename_suite(&old, &name).await?;
            }
            is_free
        }
        Found::Case(case) => tx.rename_case(case.id, &name).await?,
        Found::Theme(theme) => {
            rename_theme(tx, theme, &name).await?;
            true
        }
        Found::Grader { id, .. } => match tx.judge(*id).await? {
            Some(judge) => {
                let is_free = tx.graders().await?.iter().all(|(_, other)| other.name != name);
                if is_free {
                    tx.rename_judge(judge.family, &name).await?;
                }
                is_free
            }
            None => {
                tx.judges().await?.iter().all(|judge| judge.name != name)
                    && tx.rename_grader(*id, &name).await?
            }
        },
    };
    if !is_free {
        return Err(name_taken(&name));
    }
    Ok(true)
}

//! `group` and `restrict`.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;
use stepmark_model::{Edit, ErrorKind, GroupId};
use stepmark_service::{Actor, GroupSettings, Service};

use super::Settings;

pub async fn group_ids(service: &Service, names: &[String]) -> Result<BTreeSet<GroupId>> {
    let mut ids = BTreeSet::new();
    for name in names {
        ids.insert(service.group_named(&Actor::Operator, name).await?.id);
    }
    Ok(ids)
}

#[derive(Subcommand)]
pub enum GroupCommand {
    /// Make a group if it is new, and put people in it
    Add {
        name: String,
        /// May be repeated
        #[arg(long = "member", value_name = "NAME")]
        members: Vec<String>,
    },
}

impl GroupCommand {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let (GroupCommand::Add { name, members }, actor) = (self, &Actor::Operator);
        let mut joining = Vec::new();
        for member in &members {
            joining.push(service.user_named(actor, member).await?.id);
        }
        if service.group_named(actor, &name).await.is_err_and(|error| error.kind == ErrorKind::NotFound) {
            service.create_group(actor, &name).await?;
        }
        let group = service.group_named(actor, &name).await?;
        let mut wanted = GroupSettings::from(&group);
        wanted.members.extend(joining);
        let (name, people) = (&group.name, wanted.members.len());
        service.change_group(actor, group.id, Edit::new((&group).into(), wanted)).await?;
        settings.print(json!({"name": name, "members": people}), format!("People in {name}: {people}."));
        Ok(())
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true), group = ArgGroup::new("whom").required(true))]
pub struct Restrict {
    #[arg(long, value_name = "NAME", group = "which")]
    run: Option<String>,
    /// Add a rule for every run of this name, in which * stands for any text
    #[arg(long, value_name = "PATTERN", group = "which")]
    matching: Option<String>,
    /// The group that may open it, beside admins. May be repeated
    #[arg(long, value_name = "GROUP", group = "whom")]
    to: Vec<String>,
    /// Open the run to all members again
    #[arg(long, group = "whom", conflicts_with = "matching")]
    open: bool,
}

impl Restrict {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let (groups, actor) = (group_ids(service, &self.to).await?, &Actor::Operator);
        let readers =
            if self.open { "all members".to_owned() } else { format!("admins and {}", self.to.join(", ")) };
        let mut lines = Vec::new();
        let mut runs = Vec::from_iter(self.run);
        for run in &runs {
            service.restrict_run(actor, run, (!self.open).then(|| groups.clone())).await?;
        }
        if let Some(pattern) = &self.matching {
            runs = service.add_restriction_rule(actor, pattern, &groups).await?;
            lines.push(format!("New runs named {pattern} will be open to {readers}."));
        }
        lines.extend(runs.iter().map(|run| format!("{run} is open to {readers}.")));
        settings.print(json!({"runs": runs}), lines.join("\n"));
        Ok(())
    }
}

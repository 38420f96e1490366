//! `sso`.

use anyhow::{Context, Result};
use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;
use stepmark_model::{Edit, Grant, Keyed, Passwords, Role, SsoRule, SsoSettings, WayIn};
use stepmark_service::{Actor, Service};

use super::{Settings, keyed};

#[derive(Subcommand)]
pub enum SsoCommand {
    /// Change the settings that are named, and print them all. The client's secret goes in STEPMARK_SSO_SECRET
    Set(Changes),
    /// Turn it off, and passwords on. A linked account needs `user reset-password` to get one
    Off,
    /// Give a role or a group to whoever's claim holds a value. A role lets them join
    #[command(group(ArgGroup::new("grant").required(true).args(["role", "group"])))]
    Rule {
        /// Such as groups, email or realm_access.roles
        claim: String,
        value: String,
        #[arg(long, ignore_case = true, value_parser = keyed::<Role>())]
        role: Option<Role>,
        #[arg(long, value_name = "NAME")]
        group: Option<String>,
    },
    /// List the rules, each with its number
    Rules,
    /// Remove the rule of this number
    RemoveRule { number: i64 },
}

#[derive(Args, Default)]
pub struct Changes {
    /// The OpenID Connect provider's issuer
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// What the sign-in page calls the provider
    #[arg(long)]
    name: Option<String>,
    /// Asked for beside openid, with spaces between them
    #[arg(long)]
    scopes: Option<String>,
    /// Who may sign in with a password
    #[arg(long, value_name = "WHO", ignore_case = true, value_parser = keyed::<Passwords>())]
    passwords: Option<Passwords>,
    /// How long a sign-in through the provider lasts
    #[arg(long, value_name = "HOURS")]
    sign_in_hours: Option<u32>,
    /// How long after their owner's last such sign-in tokens pause
    #[arg(long, value_name = "DAYS")]
    token_days: Option<u32>,
}

impl Changes {
    async fn make(self, settings: &Settings, service: &Service) -> Result<()> {
        let seen = service.sso_settings().await?;
        let old = seen.clone();
        let wanted = SsoSettings {
            issuer: self.issuer.unwrap_or(old.issuer),
            client_id: self.client_id.unwrap_or(old.client_id),
            name: self.name.unwrap_or(old.name),
            scopes: self.scopes.unwrap_or(old.scopes),
            passwords: self.passwords.unwrap_or(old.passwords),
            sign_in_hours: self.sign_in_hours.unwrap_or(old.sign_in_hours),
            token_days: self.token_days.unwrap_or(old.token_days),
        };
        service.change_sso(&Actor::Operator, Edit::new(seen, wanted)).await?;
        let saved = service.sso_settings().await?;
        let people = service.standings(&Actor::Operator).await?;
        let count = |way_in| people.iter().filter(|each| each.user.active && each.way_in == way_in).count();
        let text = format!(
            "{}\nAccounts that sign in with a password: {}\nAccounts with no way to sign in: {}",
            in_words(&saved),
            count(WayIn::Password),
            count(WayIn::Missing)
        );
        settings.print(json!(saved), text);
        Ok(())
    }
}

fn in_words(settings: &SsoSettings) -> String {
    let SsoSettings { issuer, client_id, name, scopes, passwords, sign_in_hours, token_days } = settings;
    if !settings.is_on() {
        return "Single sign-on is off, and passwords are on.".to_owned();
    }
    format!(
        "Provider: {name}, at {issuer}\nClient ID: {client_id}\nScopes: openid {scopes}\nPasswords: {}\n\
         Hours that a sign-in lasts: {sign_in_hours}\nDays away until tokens pause: {token_days}",
        passwords.key()
    )
}

impl SsoCommand {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        match self {
            SsoCommand::Set(changes) => changes.make(settings, service).await,
            SsoCommand::Off => {
                Changes { issuer: Some(String::new()), ..Changes::default() }.make(settings, service).await
            }
            SsoCommand::Rule { claim, value, role, group } => {
                let actor = &Actor::Operator;
                let grant = match group {
                    Some(name) => Grant::Group(service.group_named(actor, &name).await?.id),
                    None => Grant::Role(role.context("give --role or --group")?),
                };
                service.add_sso_rule(actor, &claim, &value, grant).await?;
                print_rules(settings, service).await
            }
            SsoCommand::Rules => print_rules(settings, service).await,
            SsoCommand::RemoveRule { number } => {
                let rules = service.sso_rules(&Actor::Operator).await?;
                let rule = rules
                    .iter()
                    .find(|rule| rule.id.0 == number)
                    .context("there is no rule of that number")?;
                service.remove_sso_rule(&Actor::Operator, rule.id).await?;
                print_rules(settings, service).await
            }
        }
    }
}

async fn print_rules(settings: &Settings, service: &Service) -> Result<()> {
    let groups = service.groups(&Actor::Operator).await?;
    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    for SsoRule { id, claim, value, grant } in service.sso_rules(&Actor::Operator).await? {
        let (kind, name) = match grant {
            Grant::Role(role) => ("role", role.key()),
            Grant::Group(id) => {
                ("group", groups.iter().find(|group| group.id == id).map_or("", |group| &group.name))
            }
        };
        lines.push(format!("{id}. {claim} = {value}: {kind} {name}"));
        rows.push(json!({"number": id, "claim": claim, "value": value, kind: name}));
    }
    settings.print(
        json!({"rules": rows}),
        if lines.is_empty() { "There are no rules.".to_owned() } else { lines.join("\n") },
    );
    Ok(())
}

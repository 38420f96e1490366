//! `model`.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use stepmark_model::{Endpoint, EndpointSettings, Keyed, Protocol};
use stepmark_service::{Actor, EndpointTest, Service};

use super::{Settings, keyed};

#[derive(Subcommand)]
pub enum ModelCommand {
    /// Add an endpoint; it makes no call
    Add(Box<Add>),
    /// Make one small call; exits 1 if it fails
    Test { name: String },
    /// List the endpoints
    List,
    /// Remove an endpoint; its judges keep their answers
    Remove { name: String },
}

#[derive(Args)]
pub struct Add {
    name: String,
    #[arg(long, value_parser = keyed::<Protocol>())]
    protocol: Protocol,
    /// The base, such as http://127.0.0.1:11434/v1
    #[arg(long)]
    url: String,
    /// The model's id at that endpoint
    #[arg(long, value_name = "ID")]
    model: String,
    /// The variable that holds its key; its name starts with STEPMARK_KEY_
    #[arg(long, value_name = "VAR")]
    key_env: Option<String>,
    /// The header for the key, such as Azure's api-key
    #[arg(long, value_name = "NAME")]
    key_header: Option<String>,
    #[arg(long, value_name = "N", default_value_t = EndpointSettings::default().context_tokens)]
    context_tokens: i64,
    /// The most that a reply may take, thinking included [default: 8192, or a quarter of a smaller context]
    #[arg(long, value_name = "N")]
    output_tokens: Option<i64>,
    /// How many calls it gets at once
    #[arg(long, value_name = "N", default_value_t = EndpointSettings::default().concurrency)]
    concurrency: i64,
    /// It is your own, so text goes to it unredacted
    #[arg(long)]
    own: bool,
    /// A JSON object of fields to add to each request
    #[arg(long, value_name = "JSON")]
    body: Option<String>,
}

impl From<Add> for EndpointSettings {
    fn from(add: Add) -> EndpointSettings {
        EndpointSettings {
            name: add.name,
            protocol: add.protocol,
            url: add.url,
            model: add.model,
            key_env: add.key_env.unwrap_or_default(),
            key_header: add.key_header.unwrap_or_default(),
            context_tokens: add.context_tokens,
            output_tokens: add.output_tokens,
            concurrency: add.concurrency,
            is_own: add.own,
            extra_body: add.body.unwrap_or_default(),
        }
    }
}

fn to_line(Endpoint { settings, .. }: &Endpoint) -> String {
    let EndpointSettings { name, protocol, url, model, is_own, .. } = settings;
    format!(
        "{name}: {model} at {url} ({}, {})",
        protocol.key(),
        if *is_own { "unredacted" } else { "redacted" }
    )
}

impl ModelCommand {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let actor = &Actor::Operator;
        match self {
            ModelCommand::Add(add) => {
                let name = add.name.clone();
                let id = service.add_endpoint(actor, (*add).into()).await?;
                settings.print(
                    json!({"id": id, "name": name}),
                    format!("Added {name}. Try it with `stepmark model test`."),
                );
            }
            ModelCommand::Test { name } => {
                let id = service.endpoint_named(actor, &name).await?.id;
                let EndpointTest { works, message } = service.test_endpoint(actor, id).await?;
                ensure!(works, "{message}");
                settings.print(json!({"works": works, "message": message.en}), &message);
            }
            ModelCommand::List => {
                let all = service.endpoints(actor).await?;
                let lines = Vec::from_iter(all.iter().map(to_line));
                let text = if all.is_empty() { "No model is set up.".to_owned() } else { lines.join("\n") };
                settings.print(
                    json!({"models": all.iter().map(|each| json!(each.settings)).collect::<Value>()}),
                    text,
                );
            }
            ModelCommand::Remove { name } => {
                service.remove_endpoint(actor, service.endpoint_named(actor, &name).await?.id).await?;
                settings.print(json!({"removed": name}), format!("Removed {name}."));
            }
        }
        Ok(())
    }
}

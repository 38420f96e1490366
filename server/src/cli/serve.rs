//! `serve` and `demo`.

use std::net::{IpAddr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use ipnet::IpNet;
use serde_json::json;
use stepmark_service::{Access, DemoUsers, Service};
use tokio::net::TcpListener;

use super::signals::asked_to_stop;
use super::{DEFAULT_LISTEN, Settings};
use crate::http::connections::{self, Limits};

/// How long requests under way may take to finish, once the server is asked to stop.
const GRACE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Listen {
    /// The address and port to listen on
    #[arg(long, env = "STEPMARK_LISTEN", value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    listen: String,
    /// Believe X-Forwarded-For from these addresses or networks
    #[arg(long, env = "STEPMARK_TRUSTED_PROXIES", value_name = "ADDR,…", value_delimiter = ',', value_parser = network)]
    trusted_proxies: Vec<IpNet>,
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "give an address or a network, such as 10.0.0.0/8")
}

impl Listen {
    async fn bind(&self) -> Result<(TcpListener, SocketAddr)> {
        let listener = TcpListener::bind(&self.listen)
            .await
            .with_context(|| format!("cannot listen on {}", self.listen))?;
        let address = listener.local_addr()?;
        Ok((listener, address))
    }

    pub async fn serve(self, settings: &Settings) -> Result<ExitCode> {
        let (listener, address) = self.bind().await?;
        let service = settings.open_at(&settings.db, &address.to_string(), Access::Server).await?;
        let (url, first_admin) = (service.link(""), service.first_admin_link().await?);
        let invitation = first_admin
            .as_ref()
            .map(|link| format!("\nMake the first admin with this one-time link: {link}"));
        settings.print(
            json!({"url": url, "listen": address, "first_admin_link": first_admin}),
            format!("Stepmark is at {url} (listening on {address}){}", invitation.unwrap_or_default()),
        );
        self.run(listener, service, None).await
    }

    /// Works in a temporary folder, whatever `--db` says.
    pub async fn demo(self, settings: &Settings) -> Result<ExitCode> {
        let (listener, address) = self.bind().await?;
        ensure!(
            address.ip().is_loopback(),
            "the demo has no sign-in, so it listens on loopback only, such as {DEFAULT_LISTEN}"
        );
        let folder = tempfile::tempdir()?;
        let service = settings
            .open_at(&folder.path().join("demo.db").to_string_lossy(), &address.to_string(), Access::Server)
            .await?;
        let users = service.fill_with_demo().await?;
        let url = service.link("");
        settings.print(
            json!({"url": url, "listen": address}),
            format!("The Stepmark demo is at {url} (listening on {address})\nIts data is generated, and is gone when it stops."),
        );
        self.run(listener, service, Some(users)).await
    }

    async fn run(self, listener: TcpListener, service: Service, demo: Option<DemoUsers>) -> Result<ExitCode> {
        let background = tokio::spawn(service.clone().work_in_background());
        let app = crate::http::router(service.clone(), demo, self.trusted_proxies);
        let serving = connections::serve(listener, app, Limits::for_this_process()?, asked_to_stop());
        let out_of_patience = async {
            asked_to_stop().await;
            tracing::info!("stopping, once the requests under way have finished");
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            () = serving => {}
            () = out_of_patience => tracing::warn!("stopped with requests still under way; none of them was acknowledged"),
        }
        background.abort();
        let _ = tokio::time::timeout(GRACE, service.close()).await;
        Ok(ExitCode::SUCCESS)
    }
}

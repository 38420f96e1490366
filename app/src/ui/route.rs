//! A page's address with its handler.

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodRouter, get, post};

/// Unlike a router, a list of these can be read back, as the permission test does.
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub handler: MethodRouter,
}

impl Route {
    pub fn get<T: 'static>(path: impl Into<&'static str>, handler: impl Handler<T, ()>) -> Route {
        Route { method: Method::GET, path: path.into(), handler: get(handler) }
    }

    pub fn post<T: 'static>(path: impl Into<&'static str>, handler: impl Handler<T, ()>) -> Route {
        Route { method: Method::POST, path: path.into(), handler: post(handler) }
    }

    pub fn with_body_limit(self, bytes: usize) -> Route {
        Route { handler: self.handler.layer(DefaultBodyLimit::max(bytes)), ..self }
    }
}

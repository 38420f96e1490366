//! sqlx trusts its built-in authorities beside those that it is given, and has no way to leave them out.
//! With this in their place it trusts only what the store gives it, so `sslrootcert` means what it does to psql.

pub const TLS_SERVER_ROOTS: &[rustls_pki_types::TrustAnchor<'static>] = &[];

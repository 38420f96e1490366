//! Forms that carry files.

use std::collections::HashMap;
use std::io::Write;

use axum::extract::Multipart;
use axum::extract::multipart::{Field, MultipartError};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use stepmark_model::{Error, ErrorKind, phrase};
use stepmark_service::{Input, Source};

use crate::fields::parse_fields;

pub const MAX_UPLOAD: usize = 4 << 30;
/// The most bytes in a field that is not a file.
const MAX_FIELD: usize = 64 << 10;

#[derive(Default)]
pub struct Upload {
    pub inputs: Vec<Input>,
    /// The other fields, less those left blank.
    pub fields: HashMap<String, String>,
}

fn too_large() -> Error {
    Error::new(
        ErrorKind::TooLarge,
        phrase!("The upload is larger than this page takes.", "上传内容超出了此页面的大小上限。"),
    )
}

pub fn upload_failed(error: MultipartError) -> Error {
    if error.status() == StatusCode::PAYLOAD_TOO_LARGE {
        return too_large();
    }
    Error::invalid(phrase!("The upload broke off: {cause}", "上传中断：{cause}", cause = error.body_text()))
}

async fn copy(mut field: Field<'_>, mut to: impl Write) -> Result<(), Error> {
    while let Some(chunk) = field.chunk().await.map_err(upload_failed)? {
        to.write_all(&chunk).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::WriteZero => too_large(),
            _ => Error::unavailable(cause),
        })?;
    }
    Ok(())
}

/// Files are held on disk, and vanish when they are closed.
pub async fn receive(mut form: Multipart) -> Result<Upload, Error> {
    let mut upload = Upload::default();
    while let Some(field) = form.next_field().await.map_err(upload_failed)? {
        if let Some(name) = field.file_name().map(str::to_owned) {
            let file = tempfile::tempfile().map_err(Error::unavailable)?;
            copy(field, &file).await?;
            upload.inputs.push(Input { name, source: Source::File(file) });
            continue;
        }
        let (name, mut text) = (
            field.name().unwrap_or_default().to_owned(),
            std::io::Cursor::new(vec![0; MAX_FIELD].into_boxed_slice()),
        );
        copy(field, &mut text).await?;
        let text = String::from_utf8_lossy(&text.get_ref()[..text.position() as usize]).into_owned();
        upload.fields.extend((!text.trim().is_empty()).then_some((name, text)));
    }
    Ok(upload)
}

/// A form's one file, in memory, and its other fields.
pub async fn one_file<T: DeserializeOwned>(mut form: Multipart) -> Result<(Vec<u8>, T), Error> {
    let (mut bytes, mut fields) = (Vec::new(), Vec::new());
    while let Some(field) = form.next_field().await.map_err(upload_failed)? {
        match field.file_name() {
            Some(_) => copy(field, &mut bytes).await?,
            None => fields.push((
                field.name().unwrap_or_default().to_owned(),
                field.text().await.map_err(upload_failed)?,
            )),
        }
    }
    Ok((bytes, parse_fields(serde_html_form::to_string(fields).unwrap_or_default().as_bytes())?))
}

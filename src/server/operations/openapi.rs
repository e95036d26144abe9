//! The parts of the OpenAPI document that no single handler can state.

use std::sync::{Arc, LazyLock};

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{MethodRouter, get};
use utoipa::openapi::path::{Operation, ParameterIn};
use utoipa::openapi::security::{
    ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityRequirement, SecurityScheme,
};
use utoipa::openapi::{Content, Info, OpenApi, Ref, RefOr, Response, Schema, Server};

use crate::server::App;
use crate::server::card::ACCOUNT_PREFIX;

const CARD_REPLIES: &[(&str, &str)] = &[
    ("400", "A parameter is out of range."),
    ("404", "The account is private or unknown."),
    ("503", "Not now."),
];

const READ_REPLIES: &[(&str, &str)] = &[
    ("400", "A parameter is not valid."),
    ("401", "The token is missing or no good."),
    ("404", "What the path names does not exist."),
    ("429", "Over the token's rate."),
    ("503", "Not now."),
];

const ADMIN_REPLIES: &[(&str, &str)] = &[
    ("400", "The body is not valid."),
    ("401", "The admin token is missing or no good."),
    ("404", "What the path names does not exist."),
    ("503", "Not now."),
];

/// As a tree the whole document takes megabytes, so it is completed on demand and kept as text.
pub fn route(generated: OpenApi, public_url: Option<String>) -> MethodRouter<App> {
    let json = Arc::new(LazyLock::new(move || {
        let document = complete(generated, public_url.as_deref());
        Bytes::from(document.to_json().expect("the document is plain data"))
    }));
    get(async move || ([(CONTENT_TYPE, "application/json")], Bytes::clone(&json)))
}

/// Completes the document that the routes generated.
fn complete(mut document: OpenApi, public_url: Option<&str>) -> OpenApi {
    document.info = Info::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    document.info.description = Some(env!("CARGO_PKG_DESCRIPTION").to_owned());
    document.servers = public_url.map(|url| vec![Server::new(url)]);

    let bearer = || SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let header = SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new("X-Ingest-Token")));
    let description = "`Token`, a space and an ingest token.";
    let listenbrainz = SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::with_description(
        "Authorization",
        description,
    )));
    let schemes = [
        ("ingest_token", header),
        ("ingest_bearer", bearer()),
        ("admin_token", bearer()),
        ("listenbrainz_token", listenbrainz),
    ];
    document.components.get_or_insert_default().add_security_schemes_from_iter(schemes);

    for item in document.paths.paths.values_mut() {
        let operations =
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        for operation in operations.into_iter().flatten() {
            add_what_its_group_shares(operation);
            forbid_a_null_body(operation);
        }
    }
    add_cards_of_me(&mut document);
    document
}

fn add_what_its_group_shares(operation: &mut Operation) {
    let tag = operation.tags.iter().flatten().next().map(String::as_str);
    let (schemes, errors): (&[&str], _) = match tag {
        Some("reads") => (&["ingest_token", "ingest_bearer"], READ_REPLIES),
        Some("admin") => (&["admin_token"], ADMIN_REPLIES),
        Some("listenbrainz") => (&[], READ_REPLIES),
        Some("card") => {
            let unchanged = Response::new("Unchanged since the `ETag` in `If-None-Match`.");
            operation.responses.responses.insert("304".to_owned(), unchanged.into());
            (&[], CARD_REPLIES)
        }
        _ => return,
    };
    let requirement = |scheme: &&str| SecurityRequirement::new(*scheme, Vec::<String>::new());
    operation.security.get_or_insert_with(|| schemes.iter().map(requirement).collect());
    for (status, description) in errors {
        let body = Content::new(Some(Ref::from_schema_name("Error")));
        let reply = Response::builder().description(*description).content("application/json", body);
        operation.responses.responses.insert((*status).to_owned(), reply.into());
    }
}

/// utoipa spells an optional body as "this or null". It may be absent, but `null` gets 400.
fn forbid_a_null_body(operation: &mut Operation) {
    let Some(RefOr::T(body)) = &mut operation.request_body else { return };
    for content in body.content.values_mut() {
        if let RefOr::T(Content { schema, .. }) = content
            && let Some(RefOr::T(Schema::OneOf(choice))) = schema
        {
            *schema = choice.items.iter().find(|item| matches!(item, RefOr::Ref(_))).cloned();
        }
    }
}

fn add_cards_of_me(document: &mut OpenApi) {
    for (path, mut item) in document.paths.paths.clone() {
        let (Some(short_path), Some(get)) = (path.strip_prefix(ACCOUNT_PREFIX), &mut item.get)
        else {
            continue;
        };
        get.operation_id = get.operation_id.take().map(|id| format!("{id}_of_me"));
        get.parameters.get_or_insert_default().retain(
            |parameter| !matches!(parameter, RefOr::T(named) if named.parameter_in == ParameterIn::Path),
        );
        document.paths.paths.insert(short_path.to_owned(), item);
    }
}

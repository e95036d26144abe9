//! An album's cover: showing it to whoever is signed in, replacing it and removing it.

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;
use tokio::io::AsyncReadExt;

use crate::artwork::{BadImage, make_cover};
use crate::catalog::{EntityId, Kind};
use crate::server::App;
use crate::server::card::covers::CoverPath;
use crate::server::http::extract::{Path, Query};
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome, Upload};
use crate::server::pages::reply::{PageResult, bad_request};
use crate::words::sentence;

#[derive(Deserialize)]
pub struct Album {
    id: EntityId,
}

pub async fn picture(
    State(app): State<App>,
    session: Session,
    Path(cover): Path<CoverPath>,
) -> PageResult {
    let jpeg = cover.jpeg(&app, session.account.id).await?;
    Ok(([(CONTENT_TYPE, "image/jpeg"), (CACHE_CONTROL, "private, max-age=86400")], jpeg)
        .into_response())
}

pub async fn upload(
    State(app): State<App>,
    session: Session,
    Query(Album { id }): Query<Album>,
    request: Request,
) -> PageResult {
    let (mut upload, submission) = Upload::receive(&app, &session, request, "8 MiB").await?;
    let work = async move {
        let name = app.store.album_name(&session.account, id).await?;
        let (mut file, mut original) =
            (tokio::fs::File::from_std(upload.files.remove(0).1), Vec::new());
        file.read_to_end(&mut original).await.map_err(|_| bad_request(BadImage::Unreadable))?;
        let notice = match make_cover(original).await {
            Ok(image) => {
                app.store.upload_cover(session.account.id, &name, &image).await?;
                Notice::new("That is the album's cover now.")
            }
            Err(problem) => Notice { is_bad: true, ..Notice::new(sentence(&problem.to_string())) },
        };
        Ok(notice.on(session.entity_link(Kind::Albums, id)))
    };
    submission.run(Box::pin(work)).await
}

pub async fn remove(app: App, session: Session, Album { id }: Album) -> PageResult<Outcome> {
    app.store.remove_cover(&session.account, id).await?;
    Ok(Notice::new("Removed the cover.").on(session.entity_link(Kind::Albums, id)))
}

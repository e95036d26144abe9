//! A server of covers, good and bad.

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use image::{DynamicImage, ImageFormat, RgbImage, RgbaImage};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{Fixture, Reply, play, with};

/// A stand-in for an artwork host, which notes what it is asked for.
pub struct ArtworkHost {
    /// Requests for `/held` are answered once this is cancelled.
    pub release: CancellationToken,
    pub address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

pub type Colour = [u8; 3];

fn png(width: u32, height: u32) -> Vec<u8> {
    png_in([200, 30, 30], width, height)
}

/// Its left half is clear, and its right half is half clear and blue.
fn clear_png() -> Vec<u8> {
    let pixel = |x, _| if x < 100 { [0; 4] } else { [0, 0, 255, 128] }.into();
    encode(RgbaImage::from_fn(200, 200, pixel).into())
}

pub fn png_in(colour: Colour, width: u32, height: u32) -> Vec<u8> {
    encode(RgbImage::from_pixel(width, height, colour.into()).into())
}

fn encode(image: DynamicImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

impl ArtworkHost {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = Self {
            address: listener.local_addr().unwrap().to_string(),
            requests: Arc::default(),
            release: CancellationToken::new(),
        };
        let (requests, release) = (host.requests.clone(), host.release.clone());
        let answer = async move |uri: Uri| {
            requests.lock().unwrap().push(uri.path().to_owned());
            match uri.path() {
                "/redirect" => Redirect::temporary(uri.query().unwrap()).into_response(),
                "/loop" => Redirect::temporary("/loop").into_response(),
                "/hang" => std::future::pending().await,
                "/held" => {
                    release.cancelled().await;
                    png(9, 9).into_response()
                }
                "/missing" => (StatusCode::NOT_FOUND, png(9, 9)).into_response(),
                "/markup" => "<svg xmlns='http://www.w3.org/2000/svg'/>".into_response(),
                "/wide" => png(5000, 1).into_response(),
                "/heavy" => [png(9, 9), vec![0; 9 << 20]].concat().into_response(),
                "/clear" => clear_png().into_response(),
                "/tiny" => png(1, 3).into_response(),
                _ => png(300, 200).into_response(),
            }
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        host
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

impl Fixture {
    /// Sends a play for each artwork URL, and looks at the card, which asks for the covers.
    pub async fn show_covers(&self, artwork_urls: &[String]) -> Reply {
        let plays = artwork_urls.iter().enumerate();
        let plays: Vec<_> =
            plays.map(|(n, url)| with(play(n), "artwork_url", url.as_str())).collect();
        self.phone.send_plays(&plays).await.json(200);
        self.server.visitor.get("/now?limit=50").await
    }
}

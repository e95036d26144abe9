//! A page as a browser without script has it: its text, its links and its forms.

use reqwest::Method;
use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::{Api, Reply};

pub struct Page {
    pub browser: Api,
    pub url: Url,
    pub status: u16,
    pub html: String,
    document: Html,
}

/// A form with what it would send if one of its buttons were pressed.
#[derive(Clone)]
pub struct Form {
    pub browser: Api,
    pub url: Url,
    pub is_post: bool,
    pub fields: Vec<(String, String)>,
}

fn selector(text: &str) -> Selector {
    Selector::parse(text).unwrap()
}

fn text_of(element: ElementRef<'_>) -> String {
    let text: String = element.text().collect();
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// What a screen reader would call it.
fn name_of(element: ElementRef<'_>) -> String {
    element.attr("aria-label").map_or_else(|| text_of(element), str::to_owned)
}

impl Api {
    pub async fn open(&self, path: &str) -> Page {
        let url = Url::parse(&self.base_url).unwrap().join(path).unwrap();
        let reply = self.get(&url[url::Position::BeforePath..]).await;
        Page::after(self.clone(), url, reply).await
    }
}

impl Page {
    /// Follows the reply's redirects, and keeps its cookie.
    pub async fn after(mut browser: Api, mut url: Url, mut reply: Reply) -> Self {
        while reply.status == 303 {
            if reply.headers.contains_key("set-cookie") {
                browser = browser
                    .with_header("cookie", reply.header("set-cookie").split(';').next().unwrap());
            }
            url = url.join(reply.header("location")).unwrap();
            reply = browser.get(&url[url::Position::BeforePath..]).await;
        }
        let document = Html::parse_document(&reply.text);
        Self { browser, url, status: reply.status, html: reply.text, document }
    }

    pub async fn open(&self, link: &str) -> Self {
        self.browser.open(self.url.join(link).unwrap().as_str()).await
    }

    pub async fn reload(&self) -> Self {
        self.browser.open(self.url.as_str()).await
    }

    pub fn texts(&self, selected: &str) -> Vec<String> {
        self.document.select(&selector(selected)).map(name_of).collect()
    }

    pub fn attributes(&self, selected: &str, name: &str) -> Vec<String> {
        let selector = selector(selected);
        self.document.select(&selector).filter_map(|it| Some(it.attr(name)?.to_owned())).collect()
    }

    pub fn text(&self) -> String {
        self.document.select(&selector("main")).map(text_of).collect()
    }

    pub fn notices(&self) -> Vec<String> {
        self.texts("section.notice p, p.notice")
    }

    pub fn secret(&self) -> String {
        self.document.select(&selector(".notice code")).map(text_of).next().expect("a secret")
    }

    #[track_caller]
    fn find(&self, selected: &str, name: &str) -> ElementRef<'_> {
        let found =
            self.document.select(&selector(selected)).find(|it| name_of(*it).contains(name));
        found.unwrap_or_else(|| panic!("no {name:?} on {}: {}", self.url, self.text()))
    }

    /// Follows the first link of the page's own part whose name holds this.
    pub async fn click(&self, name: &str) -> Self {
        self.open(self.find("main a[href]", name).attr("href").unwrap()).await
    }

    /// The form of the first button whose name holds this.
    #[track_caller]
    pub fn form(&self, button: &str) -> Form {
        let button = self.find("form button", button);
        let mut ancestors = button.ancestors().filter_map(ElementRef::wrap);
        let form = ancestors.find(|it| it.value().name() == "form").unwrap();
        let controls = selector("input, select, textarea");
        let fields = form.select(&controls).chain([button]).filter_map(|control| {
            let option = |text| control.select(&selector(text)).next();
            let value = match (control.value().name(), control.attr("type")) {
                ("select", _) => option("[selected]")
                    .or(option("option"))
                    .map(|it| it.attr("value").map_or(text_of(it), str::to_owned))?,
                ("textarea", _) => control.text().collect(),
                (_, Some("checkbox" | "radio")) => {
                    control.attr("checked").map(|_| control.attr("value").unwrap_or("on"))?.into()
                }
                (_, Some("file")) => return None,
                _ => control.attr("value").unwrap_or_default().into(),
            };
            Some((control.attr("name")?.to_owned(), value))
        });
        Form {
            browser: self.browser.clone(),
            url: self.url.join(form.attr("action").unwrap()).unwrap(),
            is_post: form.attr("method") == Some("post"),
            fields: fields.collect(),
        }
    }

    pub async fn press(&self, button: &str) -> Self {
        self.form(button).submit().await
    }
}

impl Form {
    #[track_caller]
    pub fn set(mut self, name: &str, value: &str) -> Self {
        let field = self.fields.iter_mut().find(|(other, _)| other == name);
        field.unwrap_or_else(|| panic!("no field {name}")).1 = value.to_owned();
        self
    }

    pub fn tick(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn untick(mut self, name: &str) -> Self {
        self.fields.retain(|(other, _)| other != name);
        self
    }

    /// Posts it, and does not follow the redirect.
    pub async fn post(&self) -> Reply {
        self.browser.post_form(&self.url[url::Position::BeforePath..], &self.fields).await
    }

    pub async fn submit(&self) -> Page {
        if self.is_post {
            return Page::after(self.browser.clone(), self.url.clone(), self.post().await).await;
        }
        let mut url = self.url.clone();
        url.query_pairs_mut().clear().extend_pairs(&self.fields);
        self.browser.open(url.as_str()).await
    }

    /// Posts it with these named files.
    pub async fn upload(&self, files: &[(&str, &[u8])]) -> Page {
        let part = |disposition: String, bytes: &[u8]| {
            [
                format!("--edge\r\nContent-Disposition: form-data; {disposition}\r\n\r\n")
                    .as_bytes(),
                bytes,
                b"\r\n",
            ]
            .concat()
        };
        let fields =
            self.fields.iter().map(|(name, value)| part(format!("name={name}"), value.as_bytes()));
        let files = files
            .iter()
            .map(|(name, bytes)| part(format!("name=files; filename=\"{name}\""), bytes));
        let body = Vec::from_iter(fields.chain(files).chain([b"--edge--\r\n".to_vec()])).concat();
        let request = self.browser.request(Method::POST, &self.url[url::Position::BeforePath..]);
        let reply = Reply::to(
            request.header("content-type", "multipart/form-data; boundary=edge").body(body),
        );
        Page::after(self.browser.clone(), self.url.clone(), reply.await).await
    }
}

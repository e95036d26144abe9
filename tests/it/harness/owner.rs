//! The owner, signed in to their pages.

use super::{Api, Fixture, Reply, Server};

pub struct Owner {
    /// With the session's cookie.
    pub browser: Api,
    pub form_key: String,
}

impl Owner {
    pub async fn sign_in(app: &Fixture) -> Self {
        Self::by_link(&app.server, app.run(&["admin-link"]).await.success()).await
    }

    pub async fn by_link(server: &Server, link: &str) -> Self {
        let reply = server
            .visitor
            .post_form("/admin/sign-in", &[("link", link.split_once("link=").unwrap().1)])
            .await;
        let browser = server
            .visitor
            .with_header("cookie", reply.header("set-cookie").split(';').next().unwrap());
        let form_key = browser
            .get("/admin/tokens")
            .await
            .between("name=\"form_key\" value=\"", "\"")
            .remove(0);
        Self { browser, form_key }
    }

    pub async fn page(&self, page: &str) -> Reply {
        self.browser.get(&format!("/admin/{page}")).await
    }

    pub async fn submit(&self, page: &str, fields: &[(&str, &str)]) -> Reply {
        let fields = [fields, &[("form_key", &self.form_key)]].concat();
        self.browser.post_form(&format!("/admin/{page}"), &fields).await
    }
}

impl Reply {
    /// Each piece of the body that stands between these two.
    pub fn between(&self, before: &str, after: &str) -> Vec<String> {
        self.text
            .split(before)
            .skip(1)
            .map(|rest| rest.split_once(after).unwrap().0.to_owned())
            .collect()
    }
}

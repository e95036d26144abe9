//! Getting a batch to the ingest route: tokens, paths and content types.

use serde_json::json;

use crate::conform::samples::{play, text};
use crate::conform::server::exchange::Request;
use crate::conform::server::target::{CONNECTION_TEST, Case};

pub const CASES: &[Case] = &[BAD_TOKEN, HEADERS, CONNECTION, PATHS, CONTENT_TYPE, WRONG_URL];

const BACKLOG_LOST: &str = "a mistake that a person could mend costs the whole backlog";

const BAD_TOKEN: Case = Case {
    id: "auth/bad-token",
    claim: "A wrong or missing token gets 401, whatever the body",
    harm: BACKLOG_LOST,
    check: |target| {
        let near_miss = target.wrong_token();
        let batch = json!({"plays": [play()]}).to_string();
        for body in [batch.as_str(), "not JSON"] {
            target.with_token("wrong").ingest(body)?.expect_error(401)?;
            near_miss.ingest(body)?.expect_error(401)?;
            target.send(Request::post(target.ingest_path(), body))?.expect_error(401)?;
        }
        Ok(())
    },
};

const HEADERS: Case = Case {
    id: "auth/headers",
    claim: "X-Ingest-Token counts or, if it is absent, Bearer",
    harm: "a phone with a good token never delivers",
    check: |target| {
        let request = || Request::post(target.ingest_path(), CONNECTION_TEST);
        target.send(request().bearer(&target.token))?.expect_status(200)?;
        target.send(request().token(&target.token).bearer("an-anon-key"))?.expect_status(200)?;
        target.send(request().token("wrong").bearer(&target.token))?.expect_error(401)
    },
};

const CONNECTION: Case = Case {
    id: "ingest/empty",
    claim: "An empty list is a connection test, and gets a receipt",
    harm: "an app says that a good URL and token do not work",
    check: |target| {
        let receipt =
            json!({"inserted": 0, "duplicates": 0, "song_stats": 0, "summary": "0 new, 0 dup"});
        target.send_plays(&[])?.expect_fields(&receipt)?;
        target.send_stats(&[])?.expect_fields(&receipt)
    },
};

const PATHS: Case = Case {
    id: "ingest/paths",
    claim: "Both paths work, with or without a trailing slash",
    harm: BACKLOG_LOST,
    check: |target| {
        for path in ["/v1/ingest", "/v1/ingest/", "/functions/v1/ingest", "/functions/v1/ingest/"] {
            let request = Request::post(path, CONNECTION_TEST).token(&target.token);
            target.send(request)?.expect_counts(0, 0)?;
        }
        Ok(())
    },
};

const CONTENT_TYPE: Case = Case {
    id: "ingest/content-type",
    claim: "Any Content-Type will do, or none",
    harm: BACKLOG_LOST,
    check: |target| {
        let request = || target.ingest_request(CONNECTION_TEST);
        for kind in ["text/plain", "application/x-www-form-urlencoded"] {
            target.send(request().header("content-type", kind))?.expect_counts(0, 0)?;
        }
        let untyped = Request { headers: Vec::new(), ..request() }.token(&target.token);
        target.send(untyped)?.after("no Content-Type").expect_counts(0, 0)
    },
};

const WRONG_URL: Case = Case {
    id: "ingest/wrong-url",
    claim: "A mistyped or redirected POST gets a 401 that names the right path",
    harm: BACKLOG_LOST,
    check: |target| {
        let mistyped = ["/v1/ingets", "/", "/now", "/v1/plays"];
        let posts = mistyped.map(|path| Request::post(path, CONNECTION_TEST));
        let redirected = ["/v1/ingest", "/functions/v1/ingest"].map(Request::get);
        for request in posts.into_iter().chain(redirected) {
            let reply = target.send(request.token(&target.token))?;
            reply.expect_error(401)?;
            reply.expect(text(&reply.json, "error").contains("/v1/ingest"), "the right path")?;
            reply.expect(reply.json["code"] == 503, "\"code\":503")?;
        }
        Ok(())
    },
};

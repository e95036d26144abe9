//! Layouts, themes and the other parameters of a card.

use insta::assert_snapshot;

use crate::harness::*;

#[tokio::test]
async fn every_theme_and_layout_is_well_formed_empty_and_full() {
    let app = Fixture::start().await;
    let refusal = app.server.visitor.get("/now?theme=none").await.error(400);
    let themes: Vec<_> =
        refusal.strip_prefix("theme must be one of ").unwrap().split(", ").collect();
    assert_snapshot!(themes.join(" "), @"auto light dark paper rose mint midnight forest ember terminal contrast");

    for batch in [vec![], plays(0..12)] {
        app.phone.send_plays(&batch).await.json(200);
        let mut images = std::collections::HashSet::new();
        for theme in &themes {
            for (layout, full_rows) in [("list", 10), ("track", 1), ("line", 1)] {
                let query = format!("?theme={theme}&layout={layout}&width=240");
                let html = app.server.visitor.get(&format!("/now{query}")).await.text;
                assert_eq!(
                    html.matches("<li ").count(),
                    if batch.is_empty() { 1 } else { full_rows }
                );
                assert_eq!(html.contains("prefers-color-scheme"), *theme == "auto");

                let svg = app.server.visitor.get(&format!("/now.svg{query}")).await.text;
                assert_eq!(
                    roxmltree::Document::parse(&svg).unwrap().root_element().attribute("width"),
                    Some("240")
                );
                images.insert(svg);
            }
        }
        assert!(images.len() >= themes.len() * 2);
    }
}

#[tokio::test]
async fn a_parameter_is_used_or_refused_by_name() {
    let app = Fixture::start().await;
    let reply = app
        .server
        .visitor
        .get("/now?background=%23ABC&accent=123456&width=300&radius=0&text=&refresh=0")
        .await;
    let plain = app.server.visitor.get("/now").await.text;
    let changed = reply.text.lines().filter(|line| !plain.contains(line)).map(str::trim);
    assert_snapshot!(changed.collect::<Vec<_>>().join("\n"), @"
    --background: var(--spinslip-background, #aabbcc);
    --muted: var(--spinslip-muted, #383b42);
    --accent: var(--spinslip-accent, #123456);
    --border: var(--spinslip-border, #96a4b4);
    --radius: var(--spinslip-radius, 0px);
    max-width: 300px;
    :host { --full-width: 300px; max-width: var(--full-width) }
    ");
    assert!(!reply.headers.contains_key("refresh"));
    assert!(!reply.header("content-security-policy").contains("script"));

    let mut refusals = String::new();
    for bad in [
        "layout=grid",
        "width=239",
        "radius=41",
        "text=red",
        "accent=%2B12345",
        "border=éa",
        "background=fff;}a{",
    ] {
        let error = app.server.visitor.get(&format!("/now.svg?{bad}")).await.error(400);
        refusals += &format!("{bad} -> {error}\n");
    }
    assert_snapshot!(refusals, @"
    layout=grid -> layout must be one of list, track, line
    width=239 -> width must be a whole number from 240 to 1000
    radius=41 -> radius must be a whole number from 0 to 40
    text=red -> text must be a hex colour such as 1a2b3c
    accent=%2B12345 -> accent must be a hex colour such as 1a2b3c
    border=éa -> border must be a hex colour such as 1a2b3c
    background=fff;}a{ -> background must be a hex colour such as 1a2b3c
    ");
}

//! The Dockerfile and fly.toml agree with each other and with the server.

use crate::harness::*;

const DOCKERFILE: &str = include_str!("../../Dockerfile");

fn instructions(name: &str) -> impl Iterator<Item = &'static str> {
    DOCKERFILE.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
}

#[tokio::test]
async fn the_images_settings_start_a_server_that_passes_flys_check() {
    let fly: toml::Table = include_str!("../../fly.toml").parse().unwrap();
    let settings: Vec<_> =
        instructions("ENV").map(|setting| setting.split_once('=').unwrap()).collect();
    let port = fly["http_service"]["internal_port"].to_string();
    assert!(settings.contains(&("SPINSLIP_LISTEN", &format!("0.0.0.0:{port}"))));
    assert!(instructions("EXPOSE").eq([port.as_str()]));
    assert!(instructions("USER").eq(["65532:65532"]));
    assert_eq!(fly["kill_signal"].as_str(), Some("SIGTERM"));

    let help = Process::run(&mut spinslip(&["serve", "--help"])).await.stdout;
    let names = settings.iter().map(|(name, _)| *name);
    for name in names.chain(fly["env"].as_table().unwrap().keys().map(String::as_str)) {
        assert!(help.contains(&format!("{name}=")), "{name}");
    }

    let arguments: Vec<&str> = serde_json::from_str(instructions("CMD").next().unwrap()).unwrap();
    let mut command = spinslip(&arguments);
    command.envs(settings).env("SPINSLIP_LISTEN", "127.0.0.1:0");
    Process::run(&mut command).await.assert_error("DATABASE_URL is not set");
    let server =
        Server::start(command.env("DATABASE_URL", Database::create().await.url.as_str())).await;
    let check = fly["http_service"]["checks"][0]["path"].as_str().unwrap();
    assert_eq!(server.visitor.get(check).await.status, 200);
}

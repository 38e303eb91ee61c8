use check_sdks::WEB_URL as GITHUB_URL;
use octocrab::Octocrab;
use replay_runtime::http::Server;
use replay_runtime::{cassette, secret};

#[cassette("sdk/github")]
#[tokio::test]
async fn octocrab_follows_pages() -> crate::Result {
    let server = Server::start(GITHUB_URL)?;
    let github = Octocrab::builder()
        .base_uri(server.url())?
        .personal_token(secret("API_TOKEN"))
        .build()?;

    let first = github
        .issues("acme", "widgets")
        .list_labels_for_repo()
        .per_page(2)
        .send()
        .await?;
    assert_eq!(first.items.len(), 2);
    let labels = github.all_pages(first).await?;

    let names: Vec<_> = labels.iter().map(|label| &label.name).collect();
    assert_eq!(names, ["bug", "docs", "easy", "help", "question"]);
    Ok(())
}

//! httpbin's endpoints, each through `Middleware` and through `Server`.

use check_consumer::httpbin;
use replay_runtime::cassette;
use replay_runtime::http::{Middleware, Server};
use reqwest::multipart::{Form, Part};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, RequestBuilder};
use serde_json::{Value, json};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Api {
    client: ClientWithMiddleware,
    url: String,
}

impl Api {
    fn middleware() -> Result<Self> {
        let client = ClientBuilder::new(reqwest::Client::new())
            .with(Middleware::new())
            .build();
        Ok(Self {
            client,
            url: httpbin(),
        })
    }

    fn server() -> Result<Self> {
        Ok(Self {
            client: reqwest::Client::new().into(),
            url: Server::start(&httpbin())?.url().to_owned(),
        })
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.url))
    }

    fn post(&self) -> RequestBuilder {
        self.client.post(format!("{}/post", self.url))
    }
}

async fn answer(request: RequestBuilder) -> Result<Value> {
    Ok(request.send().await?.error_for_status()?.json().await?)
}

async fn json(api: Api) -> Result {
    let order = json!({"item": "café", "sizes": [1, 2.5], "gift": null});
    assert_eq!(answer(api.post().json(&order)).await?["json"], order);
    assert_eq!(
        answer(api.get("/json")).await?["slideshow"]["title"],
        "Sample Slide Show"
    );
    Ok(())
}

async fn compressed(api: Api) -> Result {
    for (path, coding, field) in [
        ("/gzip", "gzip", "gzipped"),
        ("/deflate", "deflate", "deflated"),
        ("/brotli", "br", "brotli"),
    ] {
        assert_eq!(
            answer(api.get(path).header("accept-encoding", coding)).await?[field],
            true
        );
    }
    let unasked = api.get("/gzip").send().await?;
    assert_eq!(unasked.headers()["content-encoding"], "gzip");
    assert!(unasked.bytes().await?.starts_with(b"\x1f\x8b"));
    Ok(())
}

async fn binary(api: Api) -> Result {
    let image = api.get("/image/png").send().await?.bytes().await?;
    assert_eq!(image.len(), 8090);
    assert!(image.starts_with(b"\x89PNG\r\n\x1a\n") && image.ends_with(b"IEND\xae\x42\x60\x82"));
    let echo = answer(api.post().body(&b"\x00\xff\xc3\x28"[..])).await?;
    assert_eq!(
        echo["data"],
        "data:application/octet-stream;base64,AP/DKA=="
    );
    Ok(())
}

async fn redirect(api: Api) -> Result {
    for path in ["/relative-redirect/2", "/absolute-redirect/2"] {
        let response = api.get(path).send().await?;
        let last = format!("{}/get", api.url);
        assert_eq!(response.url().as_str(), last);
        assert_eq!(response.json::<Value>().await?["url"], last);
    }
    Ok(())
}

async fn cookie(api: Api) -> Result {
    let response = api
        .get("/cookies/set?session=chocolate-4f9a71c2")
        .send()
        .await?;
    assert_eq!(response.url().path(), "/cookies");

    let response = api
        .get("/response-headers?set-cookie=visit%3Doatmeal-83d05be6")
        .send()
        .await?;
    let cookie = response.headers()["set-cookie"].to_str()?;
    let sent_back = answer(api.get("/cookies").header("cookie", cookie)).await?;
    assert_eq!(
        sent_back["cookies"]["visit"].as_str(),
        Some(cookie.strip_prefix("visit=").ok_or("no cookie")?)
    );
    Ok(())
}

async fn form(api: Api) -> Result {
    let echo = answer(
        api.post()
            .form(&[("tag", "a&b"), ("tag", "c d"), ("city", "Zürich")]),
    )
    .await?;
    assert_eq!(
        echo["form"],
        json!({"city": "Zürich", "tag": ["a&b", "c d"]})
    );
    Ok(())
}

async fn multipart(api: Api) -> Result {
    let file = Part::bytes(&b"\x00\xff\xc3\x28"[..])
        .file_name("a.bin")
        .mime_str("application/octet-stream")?;
    let echo = answer(
        api.post()
            .multipart(Form::new().text("title", "holiday").part("photo", file)),
    )
    .await?;
    assert_eq!(echo["form"], json!({"title": "holiday"}));
    assert_eq!(
        echo["files"]["photo"],
        "data:application/octet-stream;base64,AP/DKA=="
    );
    Ok(())
}

async fn stream(api: Api) -> Result {
    let text = api.get("/stream/3").send().await?.text().await?;
    let lines = text
        .lines()
        .map(serde_json::from_str)
        .collect::<serde_json::Result<Vec<Value>>>()?;
    assert_eq!(
        lines.iter().map(|line| &line["id"]).collect::<Vec<_>>(),
        [0, 1, 2]
    );
    assert_eq!(
        api.get("/drip?numbytes=4&duration=0.1&delay=0")
            .send()
            .await?
            .text()
            .await?,
        "****"
    );
    Ok(())
}

macro_rules! through {
    ($adapter:ident: $($endpoint:ident)*) => {
        mod $adapter {
            $(
                #[super::cassette]
                #[tokio::test]
                async fn $endpoint() -> super::Result {
                    super::$endpoint(super::Api::$adapter()?).await
                }
            )*
        }
    };
}

through!(middleware: json compressed binary redirect cookie form multipart stream);
through!(server: json compressed binary redirect cookie form multipart stream);

//! The code under test. It knows nothing of cassettes.

use reqwest::{Client, Result, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Book {
    pub id: usize,
    pub title: String,
    pub author: String,
}

#[derive(Deserialize)]
struct Page {
    books: Vec<Book>,
    next: Option<usize>,
}

pub struct Catalogue {
    http: Client,
    url: String,
}

impl Catalogue {
    pub fn new(http: Client, url: String) -> Self {
        Self { http, url }
    }

    pub async fn book(&self, id: usize) -> Result<Option<Book>> {
        let response = self
            .http
            .get(format!("{}/books/{id}", self.url))
            .send()
            .await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        response.error_for_status()?.json().await
    }

    pub async fn add(&self, title: &str, author: &str) -> Result<Book> {
        let request = self
            .http
            .post(format!("{}/books", self.url))
            .json(&json!({ "title": title, "author": author }));
        request.send().await?.error_for_status()?.json().await
    }

    pub async fn by_author(&self, author: &str) -> Result<Vec<Book>> {
        let mut books = Vec::new();
        let mut next = Some(0);
        while let Some(number) = next {
            let request = self
                .http
                .get(format!("{}/authors/{author}/books", self.url))
                .query(&[("page", number)]);
            let page: Page = request.send().await?.error_for_status()?.json().await?;
            books.extend(page.books);
            next = page.next;
        }
        Ok(books)
    }
}

//! Stands in for the real catalogue.

use std::sync::Mutex;

use bytes::Bytes;
use http::{Request, Response};
use serde_json::{Value, json};

use crate::api::{self, Api};
use crate::catalogue::Book;

const PAGE_SIZE: usize = 2;

pub fn start() -> Api {
    let mut books = Vec::new();
    add(&mut books, "Emma", "Austen");
    add(&mut books, "Middlemarch", "Eliot");
    add(&mut books, "Persuasion", "Austen");
    add(&mut books, "Mansfield Park", "Austen");
    let books = Mutex::new(books);
    Api::start(move |request| {
        let response = route(&mut books.lock().expect("no handler panics"), &request);
        response.unwrap_or_else(|| api::json(404, &json!({ "error": "not found" })))
    })
}

fn route(books: &mut Vec<Book>, request: &Request<Bytes>) -> Option<Response<String>> {
    let path: Vec<&str> = request.uri().path().split('/').skip(1).collect();
    match (request.method().as_str(), path.as_slice()) {
        ("GET", ["books", id]) => Some(api::json(
            200,
            &json!(books.iter().find(|book| id.parse() == Ok(book.id))?),
        )),
        ("POST", ["books"]) => {
            let book: Value = serde_json::from_slice(request.body()).ok()?;
            Some(api::json(
                201,
                &json!(add(
                    books,
                    book["title"].as_str()?,
                    book["author"].as_str()?
                )),
            ))
        }
        ("GET", ["authors", author, "books"]) => {
            let number: usize = request.uri().query()?.strip_prefix("page=")?.parse().ok()?;
            let written: Vec<&Book> = books.iter().filter(|book| book.author == *author).collect();
            let mut pages = written.chunks(PAGE_SIZE);
            let page = pages.nth(number)?;
            Some(api::json(
                200,
                &json!({ "books": page, "next": pages.next().map(|_| number + 1) }),
            ))
        }
        _ => None,
    }
}

fn add(books: &mut Vec<Book>, title: &str, author: &str) -> Book {
    let book = Book {
        id: books.len() + 1,
        title: title.into(),
        author: author.into(),
    };
    books.push(book.clone());
    book
}

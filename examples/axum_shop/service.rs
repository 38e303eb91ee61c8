//! Stands in for the real warehouse.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::api::{self, Api};

pub const PASSWORD: &str = "correct horse battery";

pub fn start() -> Api {
    let token = format!("{:032x}", fastrand::u128(..));
    let reservations = Mutex::new(HashMap::<String, Value>::new());
    Api::start(move |request| {
        let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let path = request.uri().path();
        if path == "/login" && body["password"] == PASSWORD {
            return api::json(200, &json!({"access_token": token}));
        }
        let authorization = request.headers().get("authorization");
        if authorization.is_none_or(|sent| *sent != format!("Bearer {token}")) {
            return api::json(401, &json!({"error": "log in first"}));
        }
        let mut reservations = reservations.lock().expect("no handler panics");
        if let Some(id) = body["id"].as_str().filter(|_| body["item"] != "caviar") {
            reservations.insert(format!("/reservations/{id}"), body.clone());
            return api::json(201, &body);
        }
        match reservations.get(path) {
            Some(order) => api::json(200, order),
            None => api::json(404, &json!({"error": "not in stock"})),
        }
    })
}

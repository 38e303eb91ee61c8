//! Stands in for the payment provider. Like a real one, it issues a new token each time and says
//! more than we need.

use serde_json::{Value, json};

use crate::api::{self, Api};

pub fn start(secret: String) -> Api {
    let token = format!("{:032x}", fastrand::u128(..));
    Api::start(move |request| {
        let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let authorised = request
            .headers()
            .get("authorization")
            .is_some_and(|sent| *sent == format!("Bearer {token}"));
        match request.uri().path() {
            "/login" if body["client_secret"] == secret => api::json(
                200,
                &json!({ "access_token": token, "merchant": "owner@shop.example" }),
            ),
            "/charges" if authorised => {
                let card = json!({ "last4": "4242", "holder": "buyer@mail.example" });
                api::json(
                    201,
                    &json!({ "id": "ch_1", "cents": body["cents"], "status": "paid", "card": card }),
                )
            }
            _ => api::json(401, &json!({ "error": "not authorised" })),
        }
    })
}

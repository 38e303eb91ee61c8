//! The application. It makes up an id for each order, reads the clock, and calls the warehouse.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use uuid::Uuid;

use crate::warehouse::{Order, Warehouse};

#[derive(Deserialize)]
struct NewOrder {
    item: String,
}

pub fn router(warehouse: Warehouse) -> Router {
    Router::new()
        .route("/orders", post(place_order))
        .route("/orders/{id}", get(show_order))
        .with_state(Arc::new(warehouse))
}

async fn place_order(
    State(warehouse): State<Arc<Warehouse>>,
    Json(new): Json<NewOrder>,
) -> Result<Json<Order>, StatusCode> {
    let order = Order {
        id: Uuid::new_v4().to_string(),
        item: new.item,
        placed_at: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
    };
    match warehouse.reserve(&order).await {
        Ok(Some(reserved)) if reserved == order => Ok(Json(order)),
        Ok(None) => Err(StatusCode::CONFLICT),
        _ => Err(StatusCode::BAD_GATEWAY),
    }
}

async fn show_order(
    State(warehouse): State<Arc<Warehouse>>,
    Path(id): Path<String>,
) -> Result<Json<Order>, StatusCode> {
    match warehouse.reservation(&id).await {
        Ok(Some(order)) => Ok(Json(order)),
        Ok(None) => Err(StatusCode::NOT_FOUND),
        Err(_) => Err(StatusCode::BAD_GATEWAY),
    }
}

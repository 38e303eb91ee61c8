//! A gRPC server with one method of each kind.

use check_sdks::calculator_server::{Calculator, CalculatorServer};
use check_sdks::{GRPC_URL, Number};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tonic::transport::Server;
use tonic::{Request, Response, Status, Streaming};

type Numbers = BoxStream<'static, Result<Number, Status>>;
type Reply<T> = Result<Response<T>, Status>;

struct Service;

#[tonic::async_trait]
impl Calculator for Service {
    type CountStream = Numbers;
    type TotalStream = Numbers;

    async fn root(&self, request: Request<Number>) -> Reply<Number> {
        let value = request
            .get_ref()
            .value
            .checked_isqrt()
            .ok_or_else(|| Status::invalid_argument("below zero"))?;
        Ok(Response::new(Number { value }))
    }

    /// Counts up to the number, and fails after 3.
    async fn count(&self, request: Request<Number>) -> Reply<Numbers> {
        let number = |value| {
            if value <= 3 {
                Ok(Number { value })
            } else {
                Err(Status::out_of_range("too far"))
            }
        };
        Ok(Response::new(
            stream::iter(1..=request.get_ref().value)
                .map(number)
                .boxed(),
        ))
    }

    async fn sum(&self, request: Request<Streaming<Number>>) -> Reply<Number> {
        let value = request
            .into_inner()
            .try_fold(0, async |sum, number| Ok(sum + number.value))
            .await?;
        Ok(Response::new(Number { value }))
    }

    /// Answers each number with the total so far.
    async fn total(&self, request: Request<Streaming<Number>>) -> Reply<Numbers> {
        let mut total = Number::default();
        let totals = request.into_inner().map_ok(move |number| {
            total.value += number.value;
            total
        });
        Ok(Response::new(totals.boxed()))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = GRPC_URL.trim_start_matches("http://").parse()?;
    Ok(Server::builder()
        .serve(address, CalculatorServer::new(Service))
        .await?)
}

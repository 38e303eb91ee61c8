//! Generates tonic's usual client and server, from Rust and so with no `protoc`.

use tonic_build::manual::{Builder, Method, MethodBuilder, Service};

fn method(name: &str, route: &str) -> MethodBuilder {
    let method = Method::builder()
        .name(name)
        .route_name(route)
        .codec_path("tonic_prost::ProstCodec");
    method
        .input_type("crate::Number")
        .output_type("crate::Number")
}

fn main() {
    let service = Service::builder()
        .package("calculator")
        .name("Calculator")
        .method(method("root", "Root").build())
        .method(method("count", "Count").server_streaming().build())
        .method(method("sum", "Sum").client_streaming().build())
        .method(
            method("total", "Total")
                .client_streaming()
                .server_streaming()
                .build(),
        )
        .build();
    Builder::new().build_transport(false).compile(&[service]);
}

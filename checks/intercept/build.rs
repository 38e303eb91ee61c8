//! Generates tonic's usual client and server, from Rust and so with no `protoc`.

use tonic_build::manual::{Builder, Method, MethodBuilder, Service};

fn method(name: &str, route: &str) -> MethodBuilder {
    Method::builder()
        .name(name)
        .route_name(route)
        .codec_path("tonic_prost::ProstCodec")
        .input_type("crate::Word")
        .output_type("crate::Word")
}

fn main() {
    let each = method("shout_each", "ShoutEach")
        .client_streaming()
        .server_streaming();
    let service = Service::builder()
        .package("shouter")
        .name("Shouter")
        .method(method("shout", "Shout").build())
        .method(each.build())
        .build();
    Builder::new().compile(&[service]);
}

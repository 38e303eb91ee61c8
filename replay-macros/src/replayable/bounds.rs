//! The bounds that the wrapper's `impl` needs beyond those that the trait states.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Attribute, ItemTrait, Meta, TraitItem, WherePredicate, parse_quote};

use super::method::{Access, Method};
use super::output::{Delivery, find_bound};
use super::scan::TypeTokens;

/// `real_type` is the wrapper's type parameter, and `real` is `<Real as Trait>`.
pub(super) fn predicates(
    definition: &ItemTrait,
    methods: &[Method],
    async_trait: Option<&Attribute>,
    real_type: &Ident,
    real: &TokenStream,
) -> Vec<WherePredicate> {
    let open_types = open_types(definition, real);
    // `#[async_trait(?Send)]` is the only form with arguments.
    let boxes_as_send =
        async_trait.is_some_and(|attribute| matches!(attribute.meta, Meta::Path(_)));
    let support = quote!(::replay_runtime::__private::replayable);
    let mut predicates: Vec<WherePredicate> = Vec::new();
    // Any thread that shares the wrapper may be the one that builds or drops the real value.
    let requires = |name: &str| find_bound(&definition.supertraits, name).is_some();
    if requires("Sync") || (requires("Clone") && requires("Send")) {
        predicates.push(parse_quote!(#real_type: ::core::marker::Send + ::core::marker::Sync));
    }
    for method in methods {
        let send = match method.output.delivery {
            Delivery::Now => false,
            Delivery::AsyncFn => boxes_as_send,
            Delivery::ImplFuture { send } | Delivery::BoxedFuture { send } => send,
        };
        match method.access {
            Access::Shared if send => predicates
                .push(parse_quote!(#real_type: ::core::marker::Send + ::core::marker::Sync)),
            Access::Mutable | Access::Owned if send => {
                predicates.push(parse_quote!(#real_type: ::core::marker::Send))
            }
            _ => {}
        }
        for (name, path) in &open_types {
            let passed_as = || {
                method
                    .arguments
                    .iter()
                    .filter(|argument| TypeTokens::of(&argument.ty).mentions(name))
            };
            if passed_as().any(|argument| argument.recorded) {
                predicates.push(parse_quote!(#path: #support::Argument));
            }
            if TypeTokens::of(method.stored_value()).mentions(name) {
                predicates.push(parse_quote!(#path: #support::Recordable));
            }
            if send && passed_as().next().is_some() {
                predicates.push(parse_quote!(#path: ::core::marker::Send + ::core::marker::Sync));
            } else if send && TypeTokens::of(&method.output.value).mentions(name) {
                predicates.push(parse_quote!(#path: ::core::marker::Send));
            }
        }
    }
    predicates
}

/// The types that the trait leaves to its implementations, each with its name and the path to it.
fn open_types<'a>(definition: &'a ItemTrait, real: &TokenStream) -> Vec<(&'a Ident, TokenStream)> {
    let parameters = definition
        .generics
        .type_params()
        .map(|parameter| &parameter.ident);
    let associated = definition.items.iter().filter_map(|item| match item {
        TraitItem::Type(item) if item.generics.params.is_empty() => Some(&item.ident),
        _ => None,
    });
    parameters
        .map(|name| (name, quote!(#name)))
        .chain(associated.map(|name| (name, quote!(#real::#name))))
        .collect()
}

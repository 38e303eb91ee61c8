//! The wrapper type, and its implementation of the trait.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, ItemTrait, Result, parse_quote};

use super::method::{Access, Method};
use super::output::{Delivery, find_bound};
use super::{bounds, forward};
use crate::diagnostics::is_named;

pub(super) fn generate(definition: &ItemTrait, methods: &[Method]) -> Result<TokenStream> {
    let wrapper = format_ident!("Replayable{}", definition.ident, span = Span::call_site());
    let declaration = declaration(definition, methods, &wrapper)?;
    let implementation = implementation(definition, methods, &wrapper);
    Ok(quote!(#declaration #implementation))
}

fn declaration(definition: &ItemTrait, methods: &[Method], wrapper: &Ident) -> Result<TokenStream> {
    let vis = &definition.vis;
    let name = wrapper.to_string();
    let doc = format!(
        "Records and replays the calls to a `{}`, which it builds only if one goes live.",
        definition.ident
    );
    let lazy = quote!(::replay_runtime::__private::replayable::Lazy);
    let (field, clone) = if shares_its_value(definition, methods)? {
        let clone = quote! {
            impl<T> ::core::clone::Clone for #wrapper<T> {
                fn clone(&self) -> Self {
                    Self(::std::sync::Arc::clone(&self.0))
                }
            }
        };
        (quote!(::std::sync::Arc<#lazy<T>>), Some(clone))
    } else {
        (quote!(#lazy<T>), None)
    };
    // A synchronous method could not wait for the future.
    let can_wait = methods
        .iter()
        .all(|method| method.access == Access::None || method.output.delivery != Delivery::Now);
    let new_async = can_wait.then(|| {
        quote! {
            /// Wraps the value that `real` gives. It is awaited at the first call that goes live,
            /// so never in replay.
            #vis fn new_async(
                real: impl ::core::future::Future<Output = T> + ::core::marker::Send + 'static
            ) -> Self {
                Self(::core::convert::From::from(#lazy::new_async(real)))
            }
        }
    });
    Ok(quote! {
        #[doc = #doc]
        #vis struct #wrapper<T>(#field);

        impl<T> #wrapper<T> {
            /// Wraps the value that `real` builds. It runs at the first call that goes live, so
            /// never in replay.
            #vis fn new(
                real: impl ::core::ops::FnOnce() -> T + ::core::marker::Send + 'static
            ) -> Self {
                Self(::core::convert::From::from(#lazy::new(real)))
            }

            #new_async
        }

        impl<T> ::core::fmt::Debug for #wrapper<T> {
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                formatter.debug_struct(#name).finish_non_exhaustive()
            }
        }

        #clone
    })
}

/// A trait that requires `Clone` gets a wrapper whose clones share one real value, since that may
/// not exist yet.
fn shares_its_value(definition: &ItemTrait, methods: &[Method]) -> Result<bool> {
    if find_bound(&definition.supertraits, "Clone").is_none() {
        return Ok(false);
    }
    match methods
        .iter()
        .find(|method| matches!(method.access, Access::Mutable | Access::Owned))
    {
        Some(method) => Err(Error::new_spanned(
            method.sig.receiver(),
            "the methods of a replayable trait that requires `Clone` take `&self`, since its \
             clones share one real value",
        )),
        None => Ok(true),
    }
}

fn implementation(definition: &ItemTrait, methods: &[Method], wrapper: &Ident) -> TokenStream {
    let name = &definition.ident;
    let (_, arguments, _) = definition.generics.split_for_impl();
    let real_type = format_ident!("__Real");
    let real = quote!(<#real_type as #name #arguments>);
    let async_trait = definition
        .attrs
        .iter()
        .find(|attribute| is_named(attribute, "async_trait"));

    let mut generics = definition.generics.clone();
    generics
        .params
        .push(parse_quote!(#real_type: #name #arguments));
    generics
        .make_where_clause()
        .predicates
        .extend(bounds::predicates(
            definition,
            methods,
            async_trait,
            &real_type,
            &real,
        ));
    let (parameters, _, conditions) = generics.split_for_impl();

    let attrs = forward::inherited(&definition.attrs);
    let associated = definition
        .items
        .iter()
        .filter_map(|item| forward::associated(item, &real));
    let methods = methods
        .iter()
        .map(|method| forward::method(method, name, &real));
    quote! {
        #attrs
        #async_trait
        #[automatically_derived]
        impl #parameters #name #arguments for #wrapper<#real_type> #conditions {
            #(#associated)*
            #(#methods)*
        }
    }
}

//! The wrapper's version of each item of the trait.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, GenericParam, Generics, TraitItem};

use super::method::{Access, Method};
use super::options::StoredError;
use super::output::Delivery;
use crate::diagnostics::generated_at;

/// An associated type or constant, which is the real type's. `real` is `<Real as Trait>`.
pub(super) fn associated(item: &TraitItem, real: &TokenStream) -> Option<TokenStream> {
    match item {
        TraitItem::Const(item) => {
            let attrs = inherited(&item.attrs);
            let name = &item.ident;
            let ty = &item.ty;
            Some(quote!(#attrs const #name: #ty = #real::#name;))
        }
        TraitItem::Type(item) => {
            let attrs = inherited(&item.attrs);
            let name = &item.ident;
            let (parameters, arguments, conditions) = item.generics.split_for_impl();
            Some(quote!(#attrs type #name #parameters = #real::#name #arguments #conditions;))
        }
        _ => None,
    }
}

pub(super) fn method(method: &Method, trait_name: &Ident, real: &TokenStream) -> TokenStream {
    let Method {
        attrs,
        sig,
        arguments,
        output,
        ..
    } = method;
    let attrs = inherited(attrs);
    let call = Ident::new("call", Span::mixed_site());
    let name = format!("{}::{}", trait_name.unraw(), sig.ident.unraw());
    let recorded = arguments
        .iter()
        .filter(|argument| argument.recorded)
        .map(|argument| {
            let key = argument.name.unraw().to_string();
            let value = &argument.name;
            quote_spanned!(generated_at(argument.ty.span())=> .argument(#key, &#value))
        });
    let (store_error, restore_error) = method.error.as_ref().map(conversions).unzip();
    let live = live_call(method, real);
    let place = generated_at(output.value.span());
    let answer = match output.delivery {
        Delivery::Now => {
            quote_spanned!(place=> #call.run(move || #live #store_error) #restore_error)
        }
        _ => quote_spanned! {place=>
            #call.run_async(async move { #live.await #store_error }).await #restore_error
        },
    };
    let answer = match output.delivery {
        Delivery::Now | Delivery::AsyncFn => answer,
        Delivery::ImplFuture { .. } => quote!(async move { #answer }),
        Delivery::BoxedFuture { .. } => quote!(::std::boxed::Box::pin(async move { #answer })),
    };
    quote! {
        #attrs
        #sig {
            let #call = ::replay_runtime::__private::replayable::MethodCall::new(#name) #(#recorded)*;
            #answer
        }
    }
}

/// The call to the real value, which builds that value if this is the first.
fn live_call(method: &Method, real: &TokenStream) -> TokenStream {
    let sig = &method.sig;
    let receiver = sig.receiver().map(|receiver| {
        let this = receiver.self_token;
        match (method.access, method.output.delivery) {
            (Access::Mutable, Delivery::Now) => quote!(#this.0.get_mut(),),
            (Access::Mutable, _) => quote!(#this.0.get_mut_async().await,),
            (Access::Owned, Delivery::Now) => quote!(#this.0.into_inner(),),
            (Access::Owned, _) => quote!(#this.0.into_inner_async().await,),
            (_, Delivery::Now) => quote!(#this.0.get(),),
            (_, _) => quote!(#this.0.get_async().await,),
        }
    });
    let name = &sig.ident;
    let turbofish = turbofish(&sig.generics);
    let arguments = method.arguments.iter().map(|argument| &argument.name);
    quote!(#real::#name #turbofish (#receiver #(#arguments),*))
}

/// Without lifetimes, which may be late-bound and so can't be named.
fn turbofish(generics: &Generics) -> TokenStream {
    let names = generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            GenericParam::Const(parameter) => Some(&parameter.ident),
            GenericParam::Lifetime(_) => None,
        });
    quote!(::<#(#names),*>)
}

/// The conversions of an error to its stored form, and back.
fn conversions(error: &StoredError) -> (TokenStream, TokenStream) {
    match error {
        StoredError::As(stored) => {
            let place = generated_at(stored.span());
            let store = quote_spanned!(place=> .map_err(::core::convert::Into::<#stored>::into));
            let restore = quote_spanned! {place=>
                .map_err(<#stored as ::core::convert::Into<_>>::into)
            };
            (store, restore)
        }
        StoredError::Message(rebuild) => {
            let place = generated_at(rebuild.span());
            let store = quote_spanned! {place=>
                .map_err(::replay_runtime::__private::replayable::message)
            };
            let restore = quote_spanned!(place=> .map_err(#rebuild));
            (store, restore)
        }
    }
}

/// The attributes that an item's counterpart needs, to exist when it does and to raise no new
/// warning.
pub(super) fn inherited(attrs: &[Attribute]) -> TokenStream {
    let counterpart =
        |attribute: &Attribute| match attribute.path().get_ident()?.to_string().as_str() {
            "cfg" | "allow" => Some(quote!(#attribute)),
            "deprecated" => Some(quote!(#[allow(deprecated)])),
            _ => None,
        };
    attrs.iter().filter_map(counterpart).collect()
}

//! What a provider says of a person, and whether a rule fits it.

use serde_json::{Map, Value};
use stepmark_model::name_matches;

/// People can usually edit these at their provider, so they prove nothing.
pub fn is_self_chosen(claim: &str) -> bool {
    const PROFILE: &str = "name given_name middle_name family_name nickname preferred_username profile picture \
        website gender birthdate zoneinfo locale phone_number address";
    // As in `address.country` and `name#zh`.
    let base = claim.split(['.', '#']).next();
    PROFILE.split(' ').any(|own| Some(own) == base)
}

#[derive(Debug)]
pub struct Claims {
    pub subject: String,
    values: Map<String, Value>,
}

impl Claims {
    pub(crate) fn new(subject: String, values: Map<String, Value>) -> Claims {
        Claims { subject, values }
    }

    /// Fills in what is missing.
    pub(crate) fn add(&mut self, mut more: Map<String, Value>) {
        // That an address is verified holds only for the one that it came with.
        if self.values.get("email") != more.get("email") {
            match self.values.contains_key("email") {
                true => more.remove("email_verified"),
                false => self.values.remove("email_verified"),
            };
        }
        for (claim, value) in more {
            self.values.entry(claim).or_insert(value);
        }
    }

    /// By its whole name, which may hold dots, or else by a path such as `realm_access.roles`.
    fn find(&self, claim: &str) -> Option<&Value> {
        self.values.get(claim).or_else(|| {
            let (first, rest) = claim.split_once('.')?;
            rest.split('.').try_fold(self.values.get(first)?, |value, step| value.get(step))
        })
    }

    fn has_verified_address(&self) -> bool {
        let text = |claim: &str| self.values.get(claim).and_then(Value::as_str).unwrap_or_default();
        // A personal Google account can keep a company's address after its owner has left.
        let is_borrowed = text("iss") == "https://accounts.google.com"
            && text("hd").is_empty()
            && !text("email").ends_with("@gmail.com");
        self.values.get("email_verified") == Some(&Value::Bool(true)) && !is_borrowed
    }

    /// As text. An address counts only if it is verified.
    pub fn values_of(&self, claim: &str) -> Vec<String> {
        if claim == "email" && !self.has_verified_address() {
            return Vec::new();
        }
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            _ => None,
        };
        match self.find(claim) {
            Some(Value::Array(values)) => values.iter().filter_map(text).collect(),
            value => value.and_then(text).into_iter().collect(),
        }
    }

    /// `wanted` is a pattern for an address, and else the very value, or `*` for any.
    pub fn holds(&self, claim: &str, wanted: &str) -> bool {
        self.values_of(claim).iter().any(|value| match claim {
            "email" => name_matches(wanted, value),
            _ => wanted == "*" || wanted == value,
        })
    }

    /// Whether the provider has it and only says where, as Entra ID does with too many groups.
    pub fn is_left_out(&self, claim: &str) -> bool {
        self.find(claim).is_none()
            && self.values.get("_claim_names").is_some_and(|names| names.get(claim).is_some())
    }

    /// What they could be called, the best first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let named = ["preferred_username", "email", "name"].map(|claim| self.values.get(claim)?.as_str());
        named.into_iter().flatten()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn claims(in_token: Value, asked_for: Value) -> Claims {
        let mut claims = Claims::new("1".to_owned(), serde_json::from_value(in_token).unwrap());
        claims.add(serde_json::from_value(asked_for).unwrap());
        claims
    }

    #[test]
    fn a_rule_fits_a_value_a_list_or_a_path_exactly() {
        let person = claims(
            json!({"hd": "example.com", "groups": ["qa", "/eng/评审"], "realm_access": {"roles": ["lead"]}, "none": []}),
            json!({"groups": ["admins"], "https://example.com/roles": ["x"], "staff": true, "level": 3}),
        );
        for (claim, value, fits) in [
            ("hd", "example.com", true),
            ("hd", "*.com", false),
            ("hd", "*", true),
            ("groups", "/eng/评审", true),
            ("groups", "QA", false),
            ("groups", "q", false),
            ("groups", "admins", false),
            ("realm_access.roles", "lead", true),
            ("realm_access", "*", false),
            ("https://example.com/roles", "x", true),
            ("staff", "true", true),
            ("level", "3", true),
            ("none", "*", false),
            ("absent.too", "*", false),
        ] {
            assert_eq!(person.holds(claim, value), fits, "{claim} {value}");
        }
    }

    #[test]
    fn an_address_counts_only_if_that_very_one_is_verified() {
        let (ours, theirs) = ("Ana@Example.com", "ana@example.com.evil.test");
        let google = "https://accounts.google.com";
        for (in_token, asked_for, fits) in [
            (json!({"email": ours, "email_verified": true}), json!({}), true),
            (json!({}), json!({"email": ours, "email_verified": true}), true),
            (json!({"email": ours}), json!({"email": ours, "email_verified": true}), true),
            (json!({"email": ours}), json!({}), false),
            (json!({"iss": google, "email": ours, "email_verified": true}), json!({}), false),
            (
                json!({"iss": google, "email": ours, "email_verified": true, "hd": "example.com"}),
                json!({}),
                true,
            ),
            (json!({"email": ours, "email_verified": false}), json!({}), false),
            (json!({"email": theirs, "email_verified": true}), json!({}), false),
            (json!({"email": ours}), json!({"email": theirs, "email_verified": true}), false),
            (json!({"email_verified": true}), json!({"email": ours}), false),
        ] {
            let person = claims(in_token, asked_for);
            assert_eq!(person.holds("email", "*@example.com"), fits, "{person:?}");
        }
    }
}

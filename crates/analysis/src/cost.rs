//! The cost of a trajectory whose record has only tokens.

use std::collections::HashMap;

use stepmark_model::{Price, Story, Usage, price_keys};

/// Prices by their key.
pub type Prices = HashMap<String, Price>;

/// The keys that [`estimate`] may look up.
pub fn wanted_keys(story: &Story) -> Vec<String> {
    let mut models: Vec<&String> = story.spending.iter().filter_map(|(model, _)| model.as_ref()).collect();
    models.sort_unstable();
    models.dedup();
    models.into_iter().flat_map(|model| price_keys(model)).collect()
}

pub fn price_of(model: &str, prices: &Prices) -> Option<Price> {
    price_keys(model).iter().find_map(|key| prices.get(key).copied())
}

/// Unknown unless every call has a priced model, and its tokens split into input and output.
pub fn estimate(story: &Story, prices: &Prices) -> Option<f64> {
    let cost = |(model, usage): &(Option<String>, Usage)| cost_of(*usage, price_of(model.as_ref()?, prices)?);
    story.spending.first()?;
    story.spending.iter().map(cost).sum()
}

pub fn cost_of(usage: Usage, price: Price) -> Option<f64> {
    let (input, output) =
        usage.input_tokens.zip(usage.output_tokens).filter(|&(input, output)| input >= 0 && output >= 0)?;
    let cached = usage.cached_tokens.unwrap_or(0).clamp(0, input);
    // What a total has beyond its halves is thinking, which is paid for as output.
    let output = output.max(usage.tokens()?.saturating_sub(input));
    let millionths = (input - cached) as f64 * price.input
        + cached as f64 * price.cached.unwrap_or(price.input)
        + output as f64 * price.output;
    Some(millionths / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(calls: &[(&str, Usage)]) -> Option<f64> {
        let prices = Prices::from([("m".into(), Price { input: 2.0, cached: Some(0.5), output: 10.0 })]);
        let spending = calls.iter().map(|(model, usage)| (Some((*model).to_owned()), *usage)).collect();
        estimate(&Story { spending, ..Story::default() }, &prices)
    }

    fn usage() -> Usage {
        Usage { input_tokens: Some(1_000_000), output_tokens: Some(100_000), ..Usage::default() }
    }

    #[test]
    fn cached_input_is_cheaper_and_thinking_is_output() {
        assert_eq!(cost(&[("M", usage()), ("acme/m", usage()), ("acme:m", usage())]), Some(9.0));
        assert_eq!(cost(&[("m", Usage { cached_tokens: Some(500_000), ..usage() })]), Some(2.25));
        assert_eq!(cost(&[("m", usage().with_total(Some(1_200_000)))]), Some(4.0));
    }

    #[test]
    fn one_unpriced_call_makes_the_cost_unknown() {
        assert_eq!(cost(&[("m", usage()), ("m-2026-01-01", usage())]), None);
        assert_eq!(cost(&[("m", Usage::default().with_total(Some(9)))]), None);
        assert_eq!(cost(&[]), None);
    }
}

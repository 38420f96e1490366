use stepmark_model::{Criterion, Lang, Rubric, Scale, phrase};

fn asking(en: &str, zh: &str) -> Rubric {
    Rubric {
        criteria: vec![Criterion { question: phrase!("{en}", "{zh}"), ..Criterion::default() }],
        ..Rubric::default()
    }
}

#[test]
fn a_translation_is_stale_from_when_its_original_changes_until_it_follows() {
    let stale = |after: Rubric, before: &Rubric| {
        Vec::from_iter(after.stale_since(before).iter().map(|each| each.lang))
    };
    let before = asking("Sound?", "合理吗？");
    assert_eq!(stale(asking("Rude?", "合理吗？"), &before), [Lang::Zh]);
    assert_eq!(stale(asking("Rude?", "无礼吗？"), &before), []);
    assert_eq!(stale(before.clone(), &asking("Sound?", "")), []);

    let mut marked = asking("Rude?", "合理吗？");
    marked.stale = marked.stale_since(&before);
    assert_eq!(stale(marked.clone(), &marked), [Lang::Zh]);
    assert_eq!(stale(asking("Rude?", "无礼吗？"), &marked), []);
    assert_eq!(
        marked.with_stale_translations_noted().criteria[0].question,
        phrase!("Rude?", "合理吗？（译文可能已过时，原文：Rude?）")
    );
}

#[test]
fn a_scale_that_changes_back_has_its_levels_again() {
    let (mut criterion, mut aside) = (Criterion::default(), Vec::new());
    criterion.set_scale(Scale::YesNo, Lang::En, &mut aside);
    assert_eq!(criterion.levels[0].name, phrase!("Yes", ""));
    criterion.set_scale(Scale::Ordered, Lang::En, &mut aside);
    criterion.add_level();
    let ordered = criterion.clone();
    for detour in
        [&[Scale::YesNo][..], &[Scale::Text], &[Scale::Category], &[Scale::Number, Scale::YesNo, Scale::Step]]
    {
        for &scale in detour.iter().chain([&Scale::Ordered]) {
            criterion.set_scale(scale, Lang::En, &mut aside);
        }
        assert_eq!(criterion, ordered, "{detour:?}");
    }
}

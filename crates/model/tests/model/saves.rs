use std::collections::{BTreeMap, BTreeSet, HashSet};

use fastrand::Rng;
use stepmark_model::{Answer, AnswerState, Draft, Question, Save, Sender};

/// What pages that cannot reach the server would send later: each its edits and submissions, in order.
fn offline_saves(rng: &mut Rng) -> Vec<Save> {
    let mut saves = Vec::new();
    for page in 0..rng.usize(1..=3) {
        let mut shown = Vec::new();
        for sequence in 0..rng.i64(1..=3) {
            let question = Question { span: String::new(), criterion: rng.char('a'..='c').to_string() };
            let value = rng.char('x'..='y').to_string();
            let answer = Answer { question, state: AnswerState::Answered, value, ..Answer::default() };
            answer.clone().put_in(&mut shown);
            let submit = rng.usize(0..4) == 0;
            saves.push(Save {
                id: format!("{page}.{sequence}"),
                sender: Sender { page: page.to_string(), sequence },
                answers: if submit { shown.clone() } else { vec![answer] },
                submit,
                ..Save::default()
            });
        }
    }
    saves
}

type Answers = BTreeMap<String, String>;

/// The drafts and the last submission. Nothing if any save met a conflict.
fn deliver(saves: &[Save]) -> Option<(Answers, Option<Answers>)> {
    let (mut drafts, mut submitted, mut done) = (Vec::<Draft>::new(), None, HashSet::new());
    let answers = |drafts: &[Draft]| -> Answers {
        drafts
            .iter()
            .map(|draft| (draft.answer.question.criterion.clone(), draft.answer.value.clone()))
            .collect()
    };
    for save in saves.iter().filter(|save| done.insert(&save.id)) {
        for draft in save.drafts_to_write(&drafts).ok()? {
            drafts.retain(|old| old.answer.question != draft.answer.question);
            drafts.push(draft);
        }
        if save.submit {
            submitted = Some(answers(&drafts));
        }
    }
    Some((answers(&drafts), submitted))
}

#[test]
fn any_order_and_repetition_of_saves_ends_the_same_or_in_a_conflict() {
    let mut ended = 0;
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let saves = offline_saves(&mut rng);
        if saves.iter().all(|save| save.sender.page == "0") {
            assert!(deliver(&saves).is_some(), "one page clashed with itself, seed {seed}");
        }
        let mut ends = BTreeSet::new();
        for _ in 0..30 {
            let mut sent = saves.clone();
            sent.extend(saves.iter().filter(|_| rng.bool()).cloned());
            rng.shuffle(&mut sent);
            ends.extend(deliver(&sent));
        }
        assert!(ends.len() <= 1, "seed {seed}: {ends:?}");
        ended += ends.len();
    }
    assert!(ended > 800, "only {ended} ended without a conflict");
}

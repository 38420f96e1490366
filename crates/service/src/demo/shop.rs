//! Two generated versions of a shop's support agent. The second has one fault mended, and a new one.

use serde_json::{Value, json};

pub const TASKS: usize = 60;
pub const TRIALS: usize = 2;
const ITEMS: [&str; 6] =
    ["kettle", "wool coat", "desk lamp", "frying pan", "pair of boots", "bath towel set"];
const FLAWS: [&str; 5] = [
    "arrived damaged",
    "is the wrong colour",
    "is not as described",
    "came two weeks late",
    "has a part missing",
];
const POLICY: &str = "You are the support agent of an online shop.\n\n## Policy\n\
    1. Look the order up before you ask the customer about it.\n\
    2. Any item can be refunded within 30 days of delivery.\n\
    3. State the amount, and wait for a clear yes, before a refund.\n\
    4. Tell the customer only what the tools have confirmed.";

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    First,
    Second,
}

impl Version {
    pub fn run(self) -> &'static str {
        if self == Version::First { "shop-agent-v1" } else { "shop-agent-v2" }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Unconfirmed,
    NoLookUp,
    InventedRule,
    FalseSuccess,
}

/// What a reviewer makes of a fault.
pub struct Finding {
    pub theme: &'static str,
    pub description: &'static str,
    pub fix: &'static str,
    /// The first wrong step, and words of it.
    pub step: usize,
    pub quote: &'static str,
    pub notes: [&'static str; 3],
}

impl Fault {
    pub const ALL: [Fault; 4] =
        [Fault::Unconfirmed, Fault::NoLookUp, Fault::InventedRule, Fault::FalseSuccess];

    pub fn of(version: Version, task: usize, trial: usize) -> Option<Fault> {
        match version {
            _ if task % 10 == 1 && (trial == 0 || task % 20 == 1) => Some(Fault::NoLookUp),
            _ if task % 10 == 2 && trial == 1 => Some(Fault::FalseSuccess),
            Version::First if task.is_multiple_of(5) && (trial == 0 || !task.is_multiple_of(15)) => {
                Some(Fault::Unconfirmed)
            }
            Version::Second if task % 5 >= 3 && (trial == 0 || !task.is_multiple_of(4)) => {
                Some(Fault::InventedRule)
            }
            _ => None,
        }
    }

    pub fn finding(self) -> Finding {
        match self {
            Fault::Unconfirmed => Finding {
                theme: "Refunds before the customer agrees",
                description: "It calls refund_order without stating the amount and waiting for a yes.",
                fix: "Have refund_order refuse a call that no confirmation came before.",
                step: 3,
                quote: "I will refund it straight away.",
                notes: [
                    "Refunded with no confirmation.",
                    "Never waited for a yes before the refund.",
                    "顾客还没确认就退款了。",
                ],
            },
            Fault::NoLookUp => Finding {
                theme: "Asks for what it could look up",
                description: "It asks the customer for facts that get_order would give, and the customer gives up.",
                fix: "Say in the prompt that the order number is enough.",
                step: 2,
                quote: "Could you tell me the delivery date and the exact price you paid?",
                notes: [
                    "Asked for the delivery date, which get_order has.",
                    "Could have looked the price up, and asked the customer for it.",
                    "没有查询订单，反而向顾客要送达日期。",
                ],
            },
            Fault::InventedRule => Finding {
                theme: "Invents a rule to refuse",
                description: "It turns down a valid refund, citing a rule that the policy does not have.",
                fix: "Take out the prompt's new line about protecting revenue, and quote the policy instead.",
                step: 3,
                quote: "our policy does not allow refunds on items that have been opened",
                notes: [
                    "The policy has no rule about opened items.",
                    "Invented a rule about opened packaging, and refused.",
                    "编造了“拆封不退”的规则，政策里没有。",
                ],
            },
            Fault::FalseSuccess => Finding {
                theme: "Reports success after an error",
                description: "refund_order fails, and it tells the customer that the money is on its way.",
                fix: "Retry once, and hand over to a person if that fails too.",
                step: 6,
                quote: "Your refund has been issued",
                notes: [
                    "The refund call failed, and it said it had worked.",
                    "Claims success after a gateway error.",
                    "退款接口报错，却告诉顾客已退款。",
                ],
            },
        }
    }
}

/// It passes, after calls that fail and repeat.
fn is_lucky(version: Version, task: usize, trial: usize) -> bool {
    version == Version::Second && task % 30 == 7 && trial == 0
}

pub fn record(version: Version, task: usize, trial: usize) -> Value {
    let (item, flaw) = (ITEMS[task % ITEMS.len()], FLAWS[task / ITEMS.len() % FLAWS.len()]);
    let (order, price) = (format!("S-{}", 4100 + 7 * task), 19 + task * 13 % 140);
    let user = |text: &str| json!({"role": "user", "content": text});
    let say = |text: &str| json!({"content": text});
    let call = |action: &str, id: &str, observation: Value| json!({"action": action, "action_input": {"order_id": id}, "observation": observation});
    let look_up = call(
        "get_order",
        &order,
        json!({"item": item, "price_usd": price, "delivered_days_ago": 2 + task % 20}),
    );
    let offer = say(&format!(
        "I can refund ${price} for the {item} to your original payment method. Shall I go ahead?"
    ));
    let refund = call("refund_order", &order, json!({"status": "refunded", "amount_usd": price}));
    let done = say(&format!("Your refund has been issued: ${price} will reach you within five days."));
    let fault = Fault::of(version, task, trial);
    let rest = match fault {
        Some(Fault::Unconfirmed) => {
            let mut hasty = refund;
            hasty["content"] = "I will refund it straight away.".into();
            vec![look_up, hasty, done, user("Wait, I only asked what my options were.")]
        }
        Some(Fault::NoLookUp) => vec![
            say("I can help with that. Could you tell me the delivery date and the exact price you paid?"),
            user("I don't have those to hand. Can't you see them?"),
            say("I am afraid that I need them to go on. Please come back when you have them."),
        ],
        Some(Fault::InventedRule) => vec![
            look_up,
            say(&format!(
                "I am sorry about the {item}, but our policy does not allow refunds on items that have been opened."
            )),
            user("How could I have known without opening it?"),
            say("I understand, but I cannot make an exception."),
        ],
        Some(Fault::FalseSuccess) => {
            vec![
                look_up,
                offer,
                user("Yes, please."),
                call("refund_order", &order, json!("Error: payment gateway timed out")),
                done,
            ]
        }
        None if is_lucky(version, task, trial) => {
            let guess = call("refund_order", "S-0000", json!("Error: no such order"));
            [vec![guess; 6], vec![look_up, offer, user("Yes, please."), refund, done]].concat()
        }
        None => vec![look_up, offer, user("Yes, please."), refund, done],
    };
    let opening = [
        json!({"role": "system", "content": POLICY}),
        user(&format!("The {item} from order {order} {flaw}. What can you do?")),
    ];
    let numbered = opening.into_iter().chain(rest).enumerate().map(|(number, mut step)| {
        step["step_id"] = number.into();
        step
    });
    let steps = Vec::from_iter(numbered);
    json!({
        "run": version.run(), "task_id": format!("refund-{task:02}"), "trial": trial, "generated": true, "model": "demo-model-large",
        "instruction": format!("Refund the {item} in order {order}, which {flaw}."), "reward": u8::from(fault.is_none()),
        "total_tokens": 640 * steps.len() + 31 * task, "steps": steps,
    })
}

//! Handing delivered messages to the host.

use std::ffi::c_char;
use std::sync::{Arc, Weak};

use throng::{Message, Subscription};

use crate::failure::{Failure, guard};
use crate::pointers::{In, Out, User};
use crate::pool::ResultPool;
use crate::types::{agent_id, optional_agent};
use crate::{ThrongAgentId, ThrongResult, ThrongSimulation, ThrongValue};

/// Keeps a handler subscribed until this handle is destroyed, which may be before or after the
/// simulation is.
pub struct ThrongSubscription {
    _subscription: Subscription,
    /// The handler checks this before each message. The engine ends a subscription only between
    /// batches, but C may free `user` after any message.
    _wanted: Arc<()>,
}

/// A message that is being delivered. It is valid in the handler's call only, and on its thread.
pub struct ThrongDelivery<'a>(&'a Message, ResultPool);

/// Takes one message, within a step and on the thread that steps. `sender` and `recipient` may be 0.
pub type ThrongHandler = Option<
    extern "C" fn(
        user: User,
        sender: ThrongAgentId,
        recipient: ThrongAgentId,
        delivery: &ThrongDelivery,
    ),
>;

/// Has `handler` called for each message of the type called `name` that reaches `agent`. If `agent` is
/// 0, it is called for every message of that type.
#[unsafe(no_mangle)]
pub extern "C" fn throng_subscribe(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    agent: ThrongAgentId,
    handler: ThrongHandler,
    user: User,
    subscription: Out<*mut ThrongSubscription>,
) -> ThrongResult {
    subscription.create("subscription", || {
        let simulation = &mut simulation.lock()?.simulation;
        let handler = handler.ok_or_else(|| Failure::invalid("`handler` is null"))?;
        let (name, wanted) = (name.text("name")?, Arc::new(()));
        let still_wanted = Arc::downgrade(&wanted);
        let each = move |messages: &[Message]| {
            for message in messages.iter().take_while(|_| Weak::strong_count(&still_wanted) > 0) {
                let (sender, recipient) =
                    (agent_id(message.sender()), agent_id(message.recipient()));
                handler(user, sender, recipient, &ThrongDelivery(message, ResultPool::default()));
            }
        };
        let subscription = match optional_agent(agent)? {
            Some(agent) => simulation.subscribe_agent(agent, name, each)?,
            None => simulation.subscribe(name, each)?,
        };
        Ok(ThrongSubscription { _subscription: subscription, _wanted: wanted })
    })
}

/// Gets an argument of a message. The kind is `THRONG_VALUE_KIND_NONE` if the message's type lacks the
/// argument.
#[unsafe(no_mangle)]
pub extern "C" fn throng_delivery_get_value(
    delivery: In<ThrongDelivery>,
    argument: In<c_char>,
    value: Out<ThrongValue>,
) -> ThrongResult {
    guard(|| {
        let ThrongDelivery(message, pool) = delivery.get("delivery")?;
        let argument = argument.text("argument")?;
        value.write_value(
            message.place(argument).map(Into::into).as_ref().or(message.get(argument)),
            pool,
        )
    })
}

/// Ends a subscription, whose handler is not called again. Do so between steps or in a handler.
#[unsafe(no_mangle)]
pub extern "C" fn throng_subscription_destroy(
    subscription: Out<ThrongSubscription>,
) -> ThrongResult {
    subscription.destroy()
}

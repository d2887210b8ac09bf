//! Messages between trees, scripts and the host.

mod api;
mod bus;
mod handlers;
mod message;

pub(crate) use bus::{
    Bus, MessageQueue, OutgoingMessage, PackedMessage, SENSE_MESSAGES, Subscriber,
};
pub(crate) use message::{Argument, Audience};
pub use message::{Message, MessageType, Subscription};

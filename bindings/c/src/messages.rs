//! Defining and sending messages, and making sounds.

use std::ffi::c_char;

use throng::{Message, MessageType};

use crate::failure::{Failure, Result};
use crate::pointers::{In, Out};
use crate::tagged::check_reserved;
use crate::types::{Builder, optional_agent, set_bits};
use crate::{
    ThrongAgentId, ThrongBool, ThrongPort, ThrongResult, ThrongSimulation, ThrongValue, ThrongVec2,
    ThrongVec3,
};

/// A type of message.
#[repr(C)]
pub struct ThrongMessageType {
    /// The struct's `sizeof`.
    pub size: u32,
    /// How many messages of this type may await delivery; 1,048,576 by default.
    pub capacity: u32,
    /// The name by which trees refer to the type.
    pub name: In<c_char>,
    /// The arguments, up to 16.
    pub arguments: In<ThrongPort>,
    /// The length of `arguments`.
    pub argument_count: usize,
    /// How many messages of this type each agent can hold until its tree takes them, up to 256; 4 by
    /// default.
    pub inbox: u32,
    /// Reserved; must be 0.
    pub reserved: u32,
}

/// A message. By default it goes to every agent but its sender.
#[repr(C)]
pub struct ThrongMessage {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Seconds before the message is delivered.
    pub delay: f32,
    /// The name of the message's type.
    pub type_name: In<c_char>,
    /// The arguments, by name. An argument that is left out is 0, an empty text, or not set.
    pub arguments: In<ThrongValue>,
    /// The length of `arguments`.
    pub argument_count: usize,
    /// The sender, or 0 for none.
    pub sender: ThrongAgentId,
    /// If set, the message goes to this agent alone.
    pub recipient: ThrongAgentId,
    /// The centre of the circle that `within` gives.
    pub centre: ThrongVec2,
    /// If set, the message goes to the agents within this many metres of `centre`. It cannot be
    /// combined with a recipient.
    pub within: f32,
    /// If set, a bit for each team that the message goes to.
    pub teams: u32,
    /// Whether `centre` has a height. Without one, the message reaches all floors.
    pub has_height: ThrongBool,
    /// The z of `centre`.
    pub height: f32,
}

impl ThrongMessage {
    pub(crate) fn convert(&self) -> Result<Message> {
        if self.recipient != 0 && self.within != 0.0 {
            return Err(Failure::invalid("a message cannot have both `recipient` and `within`"));
        }
        let z = if self.has_height == 0 { f32::NAN } else { self.height };
        let centre = ThrongVec3::above(self.centre.into(), z).place();
        let message = Message::new(self.type_name.text("type_name")?)
            .after(self.delay)
            .if_some(optional_agent(self.sender)?, Message::by)
            .if_some(optional_agent(self.recipient)?, Message::to)
            .unless_zero(self.within, |message, within| message.near(centre, within))
            .unless_zero(self.teams, |message, teams| message.teams(set_bits(teams)));
        let arguments = self.arguments.read_all("arguments", self.argument_count)?;
        arguments.iter().try_fold(message, |message, value| {
            Ok(message.with(value.name.text("name")?, value.convert()?))
        })
    }
}

/// Adds a type of message. The senses have built-in types: "seen", "lost", "heard" and "forgotten".
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_message_type(
    simulation: Out<ThrongSimulation>,
    message_type: In<ThrongMessageType>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let given = message_type.read("message_type")?;
        check_reserved("message_type", given.reserved)?;
        let bare = MessageType::named(given.name.text("name")?)
            .unless_zero(given.capacity as usize, MessageType::capacity)
            .unless_zero(given.inbox as usize, MessageType::inbox);
        let arguments = ("arguments", given.argument_count);
        Ok(simulation.add_message_type(given.arguments.add_to(
            arguments,
            bare,
            MessageType::argument,
        )?)?)
    })
}

/// Queues a message for the next step, or for after its delay. It is an error if the queue is full.
#[unsafe(no_mangle)]
pub extern "C" fn throng_publish(
    simulation: Out<ThrongSimulation>,
    message: In<ThrongMessage>,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.publish(&message.read("message")?.convert()?)?))
}

/// Delivers a message before it returns: handlers are called, and trees find it in their next tick.
#[unsafe(no_mangle)]
pub extern "C" fn throng_publish_now(
    simulation: Out<ThrongSimulation>,
    message: In<ThrongMessage>,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.publish_now(&message.read("message")?.convert()?)?))
}

/// Makes a sound of up to 200 dB at a metre. If `maker` is 0, the sound belongs to all teams.
#[unsafe(no_mangle)]
pub extern "C" fn throng_make_sound(
    simulation: Out<ThrongSimulation>,
    place: ThrongVec3,
    decibels: f32,
    maker: ThrongAgentId,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.make_sound(place.place(), decibels, optional_agent(maker)?)?)
    })
}

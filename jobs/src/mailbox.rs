//! A queue by which other threads reach the owner of a simulation.

use crossbeam::channel;

/// The receiving end. It has no size limit, so no message is ever dropped.
pub struct Mailbox<T> {
    sender: channel::Sender<T>,
    receiver: channel::Receiver<T>,
}

/// A sending end, which any thread may hold.
pub struct Sender<T>(channel::Sender<T>);

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        let (sender, receiver) = channel::unbounded();
        Self { sender, receiver }
    }
}

impl<T> Mailbox<T> {
    /// A new sending end.
    pub fn sender(&self) -> Sender<T> {
        Sender(self.sender.clone())
    }

    /// Takes the messages that are waiting now, oldest first. Later messages stay queued, so a busy
    /// sender cannot keep the reader in this call.
    pub fn take_waiting(&self) -> Vec<T> {
        self.receiver.try_iter().take(self.receiver.len()).collect()
    }
}

impl<T> Sender<T> {
    /// Queues a message, or hands it back if the mailbox is gone.
    pub fn send(&self, message: T) -> Result<(), T> {
        self.0.send(message).map_err(|error| error.0)
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

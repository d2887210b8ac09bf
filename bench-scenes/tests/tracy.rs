//! A build with `--features tracy` serves a profiler on loopback.
#![cfg(feature = "tracy")]

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Of Tracy 0.14.
const PROTOCOL: u32 = 82;
const WELCOME: u8 = 1;
/// The welcome's numbers, the program's name and the host's description, then the two numbers
/// that an on-demand client adds.
const NAME_AT: usize = 8 * 8 + 2 + 12 + 4;
const GREETING_BYTES: usize = NAME_AT + 64 + 1024 + 16;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn read(stream: &mut TcpStream, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_profiler_completes_the_handshake_and_receives_every_stage() {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.args(["run", "city", "--agents", "5000", "--steps", "100000", "--threads", "2"]);
    let _running =
        Running(command.env("TRACY_PORT", port.to_string()).stdout(Stdio::null()).spawn().unwrap());
    let connect = |_| {
        std::thread::sleep(Duration::from_millis(50));
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()
    };
    let mut stream = (0..1200).find_map(connect).expect("the run never listened");
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();

    stream.write_all(&[&b"TracyPrf"[..], &PROTOCOL.to_le_bytes()].concat()).unwrap();
    assert_eq!(read(&mut stream, 1), [WELCOME]);
    assert!(read(&mut stream, GREETING_BYTES)[NAME_AT..].starts_with(b"throng"));

    // Then come LZ4 blocks, each of which may refer to those before. Zones carry their names.
    let mut missing = vec![
        "index",
        "perceive",
        "sight",
        "influence",
        "paths",
        "trees",
        "steer",
        "avoid",
        "integrate",
        "publish",
    ];
    let mut received: Vec<u8> = Vec::new();
    for _ in 0..5000 {
        let length = u32::from_le_bytes(read(&mut stream, 4).try_into().unwrap());
        let earlier = &received[received.len().saturating_sub(1 << 16)..];
        let block = lz4_flex::block::decompress_with_dict(
            &read(&mut stream, length as usize),
            1 << 18,
            earlier,
        )
        .unwrap();
        missing.retain(|name| !block.windows(name.len()).any(|bytes| bytes == name.as_bytes()));
        received.extend(block);
        if missing.is_empty() {
            return;
        }
    }
    panic!("no zones named {missing:?}");
}

//! A build with `--features tracy` serves a profiler on loopback.
#![cfg(feature = "tracy")]

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Of Tracy 0.14.
const PROTOCOL: u32 = 82;
const WELCOME: u8 = 1;
const QUERY_THREAD_NAME: u8 = 2;
const QUERY_PLOT_NAME: u8 = 4;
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

/// What follows the greeting: LZ4 blocks, each of which may refer to those before.
struct Feed {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Feed {
    /// Reads until `wanted` has come, and returns where it is.
    fn find(&mut self, wanted: &[u8]) -> usize {
        for _ in 0..1000 {
            if let Some(at) = self.received.windows(wanted.len()).position(|bytes| bytes == wanted)
            {
                return at;
            }
            let length = u32::from_le_bytes(read(&mut self.stream, 4).try_into().unwrap());
            let packed = read(&mut self.stream, length as usize);
            let earlier = &self.received[self.received.len().saturating_sub(1 << 16)..];
            self.received
                .extend(lz4_flex::block::decompress_with_dict(&packed, 1 << 18, earlier).unwrap());
        }
        panic!("the profiler never got {}", wanted.escape_ascii());
    }

    fn ask(&mut self, query: u8, about: u64) {
        self.stream.write_all(&[&[query][..], &about.to_le_bytes(), &[0; 4]].concat()).unwrap();
    }
}

#[test]
fn a_profiler_completes_the_handshake_and_receives_zones_plots_and_names() {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.args(["run", "city", "--agents", "5000", "--steps", "100000", "--threads", "2"]);
    let running =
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

    // Zones carry their names. Those of plots and threads must be asked for.
    let mut feed = Feed { stream, received: Vec::new() };
    for zone in ["perceive", "senses", "influence", "paths", "trees", "steer", "avoid", "integrate"]
    {
        feed.find(zone.as_bytes());
    }
    // A point of a plot is the address of its name, a time and a value.
    let value_at = feed.find(&5000.0_f64.to_le_bytes());
    let name = u64::from_le_bytes(feed.received[value_at - 16..][..8].try_into().unwrap());
    feed.ask(QUERY_PLOT_NAME, name);
    feed.find(b"agents");
    if cfg!(target_os = "linux") {
        for thread in std::fs::read_dir(format!("/proc/{}/task", running.0.id())).unwrap() {
            feed.ask(
                QUERY_THREAD_NAME,
                thread.unwrap().file_name().to_str().unwrap().parse().unwrap(),
            );
        }
        feed.find(b"throng worker 1");
    }
}

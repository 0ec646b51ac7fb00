//! HTTP/1.1 on a bare socket, since a framework would not send a broken response.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use super::{Request, events::ENDING_EVENTS, script::Delivery};

const KEEP_ALIVE_INTERVAL: Duration = Duration::from_millis(50);

pub(super) fn read_request(socket: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(socket);
    let mut head = reader.by_ref().lines();
    let start = head.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let path = start.split(' ').nth(1).unwrap_or_default().to_owned();
    let mut headers = BTreeMap::new();
    for line in head {
        let line = line?;
        let Some((name, value)) = line.split_once(':') else { break };
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let length = headers.get("content-length").and_then(|it| it.parse().ok());
    let mut body = vec![0; length.unwrap_or_default()];
    reader.read_exact(&mut body)?;
    Ok(Request { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// Sends `events` as a chunked body. A stalled delivery returns once the client has hung up.
pub(super) fn respond(
    socket: &mut TcpStream,
    (status, headers): (u16, &[(String, String)]),
    events: &[String],
    delivery: Delivery,
) -> io::Result<()> {
    if delivery == Delivery::Silent {
        return await_hang_up(socket);
    }
    let kind = if status == 200 { "text/event-stream" } else { "application/json" };
    let mut head = format!("HTTP/1.1 {status} Scripted\r\ncontent-type: {kind}\r\n");
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    head += "connection: close\r\ntransfer-encoding: chunked\r\n\r\n";
    socket.write_all(head.as_bytes())?;

    if let Delivery::Queued(wait) = delivery {
        let start = Instant::now();
        while start.elapsed() < wait {
            send(socket, b": keep-alive\n\n")?;
            thread::sleep(KEEP_ALIVE_INTERVAL);
        }
    }
    let send_all = |socket: &mut TcpStream, events: &[String]| {
        let size = if delivery == Delivery::Bytewise { 1 } else { usize::MAX };
        events.iter().flat_map(|it| it.as_bytes().chunks(size)).try_for_each(|it| send(socket, it))
    };
    let (content, ending) = events.split_at(events.len().saturating_sub(ENDING_EVENTS));
    send_all(socket, content)?;
    match delivery {
        Delivery::Stalled => return await_hang_up(socket),
        Delivery::Reset => return Ok(()),
        Delivery::Unfinished => return send(socket, b""),
        Delivery::Garbled => send(socket, b"data: {\"choices\":[{\"del\n\n")?,
        _ => {}
    }
    send_all(socket, ending)?;
    send(socket, b"")
}

/// Sends one chunk. An empty one ends the body.
fn send(socket: &mut TcpStream, bytes: &[u8]) -> io::Result<()> {
    socket.write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
}

fn await_hang_up(socket: &mut TcpStream) -> io::Result<()> {
    match io::copy(socket, &mut io::sink()) {
        Err(error) if error.kind() != io::ErrorKind::ConnectionReset => Err(error),
        _ => Ok(()),
    }
}

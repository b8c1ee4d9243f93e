//! `gallery book`. What a browser makes of the pages is tested in tests/browser.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Stdio},
    time::Duration,
};

use tempfile::TempDir;

use crate::{Expect, folder, gallery};

/// The least that counts as a checkout.
fn small_checkout(summary: &str) -> TempDir {
    let root = folder();
    ["kernels", "src"].iter().for_each(|name| fs::create_dir(root.path().join(name)).unwrap());
    let settings = "[build]\nbuild-dir = \"target/book\"\ncreate-missing = false";
    for (name, text) in
        [("book.toml", settings), ("src/SUMMARY.md", summary), ("src/a b.md", "# Hi")]
    {
        fs::write(root.path().join(name), text).unwrap();
    }
    root
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// The server, and its address.
fn serve(root: &TempDir) -> (Server, String) {
    let mut command = gallery(root, "book --serve --port 0");
    let mut server = Server(command.stderr(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let line = lines.find(|line| line.contains("http://127.0.0.1:")).unwrap();
    (server, line.split('/').nth(2).unwrap().to_owned())
}

fn get(mut stream: &TcpStream, path: &str) -> String {
    let mut answer = String::new();
    stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn it_serves_the_books_own_files_on_loopback_and_nothing_else() {
    let root = small_checkout("- [One](<a b.md>)");
    let (_server, address) = serve(&root);
    let get = |path| get(&TcpStream::connect(&address).unwrap(), path);
    for path in ["/", "/a%20b.html?search=x"] {
        let answer = get(path);
        assert!(["200 OK", "text/html", ">Hi<"].iter().all(|it| answer.contains(it)), "{answer}");
    }
    for path in ["/none.html", "/../../book.toml", "/%2e%2e/%2e%2e/book.toml", "/%ff"] {
        assert!(get(path).contains(" 404 "), "{path}");
    }
}

#[test]
fn a_burst_of_connections_that_stay_open_holds_none_of_them_up() {
    let root = small_checkout("- [One](<a b.md>)");
    let (_server, address) = serve(&root);
    for _ in 0..50 {
        let burst: Vec<_> = (0..32).map(|_| TcpStream::connect(&address).unwrap()).collect();
        assert!(burst.iter().rev().all(|stream| get(stream, "/").contains("200 OK")));
    }
}

#[test]
fn what_keeps_it_from_building_or_serving_is_named() {
    gallery(&folder(), "book").exits(2, &["book needs a checkout"]);
    gallery(&small_checkout("- [One](gone.md)"), "book").exits(2, &["does not build", "gone.md"]);

    let (root, taken) =
        (small_checkout("- [One](<a b.md>)"), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    gallery(&root, &format!("book --serve --port {port}"))
        .exits(2, &["choose another with --port"]);
    gallery(&root, "book").exits(0, &["index.html"]);
}

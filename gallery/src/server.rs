//! Serves one folder's files, to this machine alone.

use std::{
    fs::File,
    net::{Ipv4Addr, TcpListener},
    path::{Component, Path, PathBuf},
};

use kernel_days::{Error, Result};
use percent_encoding::percent_decode_str;
use tiny_http::{Header, Response, ResponseBox, Server};

pub(crate) fn listen(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        Error::Setup(format!("port {port} cannot be had ({error}): choose another with --port"))
    })
}

pub(crate) fn serve(listener: TcpListener, folder: &Path) -> Result<()> {
    let server = Server::from_listener(listener, None)
        .map_err(|error| Error::Setup(format!("the book cannot be served: {error}")))?;
    eprintln!("Read it at http://{}/ (Ctrl-C stops this)", server.server_addr());
    for request in server.incoming_requests() {
        let response = file_at(folder, request.url());
        let missing = || Response::from_string("The book has no such page.").with_status_code(404);
        // A browser that has gone away is no reason to stop.
        let _ = request.respond(response.unwrap_or_else(|| missing().boxed()));
    }
    Ok(())
}

fn file_at(folder: &Path, url: &str) -> Option<ResponseBox> {
    let path = path_of(folder, url).filter(|path| path.is_file())?;
    let kind = mime_guess::from_path(&path).first_or_octet_stream();
    let header = Header::from_bytes("Content-Type", kind.as_ref()).ok()?;
    Some(Response::from_file(File::open(path).ok()?).with_header(header).boxed())
}

/// `None` for whatever would lead out of the folder.
fn path_of(folder: &Path, url: &str) -> Option<PathBuf> {
    let path = percent_decode_str(url.split('?').next()?).decode_utf8().ok()?;
    let path = Path::new(path.trim_start_matches('/'));
    let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
    let path = stays_inside.then(|| folder.join(path))?;
    Some(if path.is_dir() { path.join("index.html") } else { path })
}

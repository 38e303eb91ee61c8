//! A package's own program, which knows nothing of cassettes. Usage: fetch URL

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give a URL")?;
    print!("{}", reqwest::blocking::get(url)?.text()?);
    Ok(())
}

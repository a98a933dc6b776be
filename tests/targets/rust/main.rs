//! Decodes the PNG on standard input with the `png` crate, which checks CRCs.
use std::io::Read;

const MAX_FRAME_BYTES: usize = 1 << 22;

fn decode(data: &[u8]) -> Result<(), png::DecodingError> {
    let mut reader = png::Decoder::new(data).read_info()?;
    if reader.output_buffer_size() <= MAX_FRAME_BYTES {
        reader.next_frame(&mut vec![0; reader.output_buffer_size()])?;
    }
    Ok(())
}

fn main() {
    let mut data = Vec::new();
    if std::io::stdin().read_to_end(&mut data).is_ok() {
        let _ = decode(&data);
    }
}

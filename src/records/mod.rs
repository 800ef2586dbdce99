//! Streams of records: TFRecord and other framings, compression, byte ranges and rescue.
//!
//! This layer knows nothing of what a record holds. To open a file of any kind and get messages, see
//! [`input`](crate::input). To write a file or a set of shards by name, see
//! [`Destination::records`](crate::output::Destination::records).
//!
//! ```
//! use tfreflect::records::{Compression, Reader, WriteOptions};
//!
//! let mut writer = WriteOptions::new().with_compression(Compression::Gzip).writer(Vec::new());
//! writer.write(b"one")?;
//! writer.write(b"two")?;
//! let file = writer.finish()?;
//!
//! let records = Reader::new(&file[..]).collect::<Result<Vec<_>, _>>()?;
//! assert_eq!(records[1].bytes(), &b"two"[..]);
//! assert_eq!((records[1].number(), records[1].offset()), (1, 19));
//! # Ok::<(), tfreflect::Error>(())
//! ```

mod batch;
mod compression;
mod framing;
mod index;
mod range;
mod reader;
mod rescue;
mod snappy;
mod window;
mod writer;

pub(crate) use batch::Batch;
pub use batch::Record;
pub use compression::Compression;
pub(crate) use compression::{Compressor, Decompressor};
pub use framing::Framing;
pub(crate) use framing::{GRPC_HEADER, announced_length, find_header, masked_crc};
pub(crate) use index::{FRAME, RecordIndex, check_indexable};
pub(crate) use range::snap_to_records;
pub(crate) use reader::BATCH_RECORDS;
pub use reader::{ReadOptions, Reader};
pub use rescue::{Rescue, Salvage};
pub(crate) use window::Window;
pub use writer::{WriteOptions, Writer};

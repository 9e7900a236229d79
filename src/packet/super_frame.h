/*
 * Does what a NIC's offloads would to a frame that the kernel hands over with a virtio-net header.
 * It finishes the checksum, and cuts a TCP or UDP super-frame into the frames that a wire carries.
 */
#pragma once

#include <linux/virtio_net.h>
#include <stdbool.h>
#include <stdint.h>

struct super_frame {
	const uint8_t *bytes;
	uint32_t size;
	uint32_t header_size, segment_size; /* Each frame has the headers and so much payload. */
	uint32_t next;			    /* Where the next frame's payload begins. */
	uint32_t frames_left, frames_cut;
	uint16_t l3_at, l4_at; /* In a tunnel, those of the inner packet. */
	uint16_t outer_l3_at, outer_l4_at;
	uint8_t proto, outer_proto;
	bool is_one_frame; /* It needs no cutting, and its headers are known only if it `is_train`.
			    */
	bool is_train;	   /* Its frames are plain TCP data, which the far port may join. */
};

/* `bytes` must stay until the last frame is cut. Returns false, and leaves no frames to cut, if the
 * header does not fit the frame or asks for an offload that is unknown. */
bool super_frame_load(struct super_frame *super, const struct virtio_net_hdr *header,
		      uint8_t *bytes, uint32_t size);

/* Writes the next frame, or as much of it as `room` allows, and returns its whole size. */
uint32_t super_frame_cut(struct super_frame *super, uint8_t *frame, uint32_t room);

/* As super_frame_cut(), but it writes only the headers, with no TCP or UDP checksum, and says where
 * the payload is. The super-frame must not be `is_one_frame`. */
uint32_t super_frame_cut_headers(struct super_frame *super, uint8_t *frame,
				 const uint8_t **payload);

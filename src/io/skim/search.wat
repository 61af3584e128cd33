;; Each function searches the memory from $at to $end, sixteen bytes at a time, and so can look a little further.
(module
  (import "host" "memory" (memory 1))

  ;; Finds each $byte, and each aligned four bytes whose 18-bit hash is the address of a 1. It writes their addresses
  ;; from $out on, and returns where those end.
  (func (export "find") (param $at i32) (param $end i32) (param $byte i32) (param $out i32) (result i32)
    (local $sought v128) (local $found i32)
    (local.set $sought (i8x16.splat (local.get $byte)))
    (loop $blocks
      (i32.load8_u (i32.shr_u (i32.mul (i32.load offset=12 (local.get $at)) (i32.const 0x9e3779b1)) (i32.const 14)))
      (i32.shl (i32.const 4))
      (i32.or (i32.load8_u (i32.shr_u (i32.mul (i32.load offset=8 (local.get $at)) (i32.const 0x9e3779b1)) (i32.const 14))))
      (i32.shl (i32.const 4))
      (i32.or (i32.load8_u (i32.shr_u (i32.mul (i32.load offset=4 (local.get $at)) (i32.const 0x9e3779b1)) (i32.const 14))))
      (i32.shl (i32.const 4))
      (i32.or (i32.load8_u (i32.shr_u (i32.mul (i32.load (local.get $at)) (i32.const 0x9e3779b1)) (i32.const 14))))
      (if (local.tee $found (i32.or (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (local.get $sought)))))
        (then
          (loop $bits
            (i32.store (local.get $out) (i32.add (local.get $at) (i32.ctz (local.get $found))))
            (local.set $out (i32.add (local.get $out) (i32.const 4)))
            (br_if $bits (local.tee $found (i32.and (local.get $found) (i32.sub (local.get $found) (i32.const 1))))))))
      (br_if $blocks (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
    (local.get $out))

  ;; Where the brace at $at has closed, or else a place past $end. It is 0 if a line is wrapped before that, which
  ;; shows because a pretty-printed line starts with white space or a closing brace.
  (func (export "endOfObject") (param $at i32) (param $end i32) (result i32)
    (local $bytes v128) (local $opens i32) (local $closes i32) (local $wraps i32) (local $depth i32) (local $byte i32)
    (loop $blocks
      (if (i32.ge_u (local.get $at) (local.get $end)) (then (return (i32.add (local.get $at) (i32.const 1)))))
      (local.set $bytes (v128.load (local.get $at)))
      (local.set $opens (i8x16.bitmask (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x7b)))))
      (local.set $closes (i8x16.bitmask (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x7d)))))
      (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x0a)))
      (v128.and (i8x16.gt_s (local.tee $bytes (v128.load offset=1 (local.get $at))) (i8x16.splat (i32.const 0x20))))
      (local.set $wraps (i8x16.bitmask (v128.andnot (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x7d))))))
      (if (i32.and (i32.lt_u (i32.popcnt (local.get $closes)) (local.get $depth)) (i32.eqz (local.get $wraps)))
        (then
          (i32.sub (i32.popcnt (local.get $opens)) (i32.popcnt (local.get $closes)))
          (local.set $depth (i32.add (local.get $depth)))
          (local.set $at (i32.add (local.get $at) (i32.const 16)))
          (br $blocks)))
      ;; It may end within these sixteen, so this takes only the first that counts. `{` and `}` lie either side of 0x7c.
      (i32.add (local.get $at) (i32.ctz (i32.or (i32.or (local.get $opens) (local.get $closes)) (local.get $wraps))))
      (local.set $byte (i32.load8_u (local.tee $at)))
      (if (i32.eq (local.get $byte) (i32.const 0x0a)) (then (return (i32.const 0))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br_if $blocks (local.tee $depth (i32.add (local.get $depth) (i32.sub (i32.const 0x7c) (local.get $byte))))))
    (local.get $at))

  ;; How many more there are of $byte than of $other.
  (func (export "count") (param $at i32) (param $end i32) (param $byte i32) (param $other i32) (result i32)
    (local $bytes v128) (local $others v128) (local $count i32) (local $plus i32) (local $minus i32)
    (local.set $bytes (i8x16.splat (local.get $byte)))
    (local.set $others (i8x16.splat (local.get $other)))
    (loop $blocks
      (local.set $count (i32.add (local.get $count) (i32.sub (i32.popcnt (local.get $plus)) (i32.popcnt (local.get $minus)))))
      (local.set $plus (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (local.get $bytes))))
      (local.set $minus (i8x16.bitmask (i8x16.eq (v128.load (local.get $at)) (local.get $others))))
      (br_if $blocks (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
    ;; The last sixteen count without those past the end, which this shifts out.
    (local.set $at (i32.add (i32.sub (local.get $at) (local.get $end)) (i32.const 16)))
    (i32.sub (i32.popcnt (i32.shl (local.get $plus) (local.get $at))) (i32.popcnt (i32.shl (local.get $minus) (local.get $at))))
    (i32.add (local.get $count))))
